package drupal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	mediaType    = "application/vnd.api+json"
	maxBodyBytes = 64 << 20
	maxAttempts  = 4
	firstWait    = 250 * time.Millisecond
	maxWait      = 30 * time.Second
)

// answer is a response of the site. Its document is empty if the body is not JSON:API.
type answer struct {
	document
	status int
	header http.Header
	// repeated means that an earlier attempt at this write may have been carried out.
	repeated bool
}

// send makes a request, again if the site is busy, and returns an answer that is a success or blames the request.
func (c *client) send(ctx context.Context, method string, target url.URL, body []byte) (*answer, error) {
	return c.sendWhile(ctx, method, target, body, func() error { return nil })
}

// sendWhile is send for a request that may no longer be right after a wait. It gives up if recheck returns an error.
func (c *client) sendWhile(ctx context.Context, method string, target url.URL, body []byte, recheck func() error) (*answer, error) {
	writes, mayHaveWritten := method != http.MethodGet, false
	fail := func(reason error) error {
		switch {
		case mayHaveWritten:
			return c.unknownOutcome(reason)
		case ctx.Err() != nil:
			return ctx.Err()
		}
		return c.unavailable("%s.", reason)
	}
	for attempt := 1; ; attempt++ {
		a, connected, err := c.exchange(ctx, method, target, body)
		if err != nil {
			mayHaveWritten = mayHaveWritten || writes && connected
			return nil, fail(err)
		}
		a.repeated = mayHaveWritten
		// A 503 may come from a proxy that gave up waiting, and a 302 from a page that did the work.
		mayHaveWritten = mayHaveWritten || writes && (a.status >= 500 || a.status/100 == 3 && a.status < http.StatusTemporaryRedirect)
		switch {
		// A POST carries its UUID, so the site refuses to carry it out twice.
		case a.status == http.StatusTooManyRequests, a.status == http.StatusServiceUnavailable && (!writes || method == http.MethodPost):
			if err := waitToRetry(ctx, a, attempt); err != nil {
				return nil, fail(err)
			}
			if err := recheck(); err != nil {
				return nil, err
			}
		case a.status >= 500 && (writes || a.unqueryable() == ""):
			return nil, fail(fmt.Errorf("the site failed with %s", c.describe(a)))
		case a.status/100 == 3:
			return nil, fail(c.redirected(a, target))
		default:
			return a, nil
		}
	}
}

// exchange makes one request. Unless it connected, nothing reached the site.
func (c *client) exchange(ctx context.Context, method string, target url.URL, body []byte) (a *answer, connected bool, err error) {
	var gotConnection atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { gotConnection.Store(true) }})
	request, err := http.NewRequestWithContext(traced, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, false, c.transportError(ctx, err, false)
	}
	request.Header.Set("Accept", mediaType)
	request.Header.Set("User-Agent", "toolctl")
	if body != nil {
		request.Header.Set("Content-Type", mediaType)
	}
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, gotConnection.Load(), c.transportError(ctx, err, gotConnection.Load())
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	if err != nil {
		return nil, true, c.transportError(ctx, err, true)
	}
	if len(text) > maxBodyBytes {
		return nil, true, fmt.Errorf("the site's answer is larger than %d MiB", maxBodyBytes>>20)
	}
	return &answer{document: parseDocument(text), status: response.StatusCode, header: response.Header}, true, nil
}

func (c *client) transportError(ctx context.Context, err error, connected bool) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !connected:
		return fmt.Errorf("%s is out of reach (%s)", origin(&c.entry), c.quote(err.Error()))
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the site did not answer within %s", c.http.Timeout)
	}
	return fmt.Errorf("the connection was lost (%s)", c.quote(err.Error()))
}

func (c *client) redirected(a *answer, from url.URL) error {
	if to, err := from.Parse(a.header.Get("Location")); err == nil && origin(to) != origin(&from) {
		return fmt.Errorf("the site redirects to %s, and requests go only to the origin of the URL in %s", c.quote(origin(to)), c.setting)
	}
	return fmt.Errorf("the site answered with a redirect that cannot be followed (%s)", c.describe(a))
}

func waitToRetry(ctx context.Context, a *answer, attempt int) error {
	wait, asked := firstWait<<(attempt-1), a.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if moment, err := http.ParseTime(asked); err == nil {
		wait = time.Until(moment)
	}
	switch {
	case wait > maxWait:
		return fmt.Errorf("the site is busy (HTTP %d), and asks for a wait of %s", a.status, wait.Round(time.Second))
	case attempt == maxAttempts:
		return fmt.Errorf("the site is still busy (HTTP %d) after %d attempts", a.status, attempt)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
