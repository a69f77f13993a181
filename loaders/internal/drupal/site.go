// Package drupal reads and writes the entities of a Drupal site over JSON:API.
package drupal

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

const (
	connectTimeout  = 10 * time.Second
	responseTimeout = 60 * time.Second
	// indexLife bounds how long a server that runs for days overlooks a new bundle or a revoked password.
	indexLife = 10 * time.Second
)

// Site is one Drupal site, shared by the entity types of a source. It is safe for concurrent use.
type Site struct {
	http     *http.Client
	client   func() (*client, error)
	indexing chan struct{} // a lock on index that a context can stop waiting for
	index    index
	targets  sync.Map // resource to the *repository in which references to it are found
}

// index is what the site's entry point said.
type index struct {
	collections map[string]url.URL // by resource type, such as node--article
	loginFailed bool
	expires     time.Time
}

// NewSite opens nothing.
func NewSite(settings definitions.Source, variables definitions.Variables) *Site {
	web := &http.Client{Timeout: responseTimeout, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     2 * time.Second, // below Apache's 5, so that no write meets a closing connection
	}, CheckRedirect: checkRedirect}
	return &Site{
		http:     web,
		client:   sync.OnceValues(func() (*client, error) { return newClient(web, settings, variables) }),
		indexing: make(chan struct{}, 1),
	}
}

// Close ends the site's connections.
func (s *Site) Close() { s.http.CloseIdleConnections() }

// Check asks the site for its index.
func (s *Site) Check(ctx context.Context) error {
	c, err := s.client()
	if err == nil {
		_, err = s.collections(ctx, c)
	}
	return err
}

// Repository returns the repository of a type. It opens nothing.
func (s *Site) Repository(t *definitions.EntityType) source.Repository {
	return &repository{site: s, entityType: t}
}

// repositoryOf returns a repository for a resource that the project may have no type for.
func (s *Site) repositoryOf(resource string) *repository {
	repo, _ := s.targets.LoadOrStore(resource, &repository{site: s, entityType: &definitions.EntityType{ID: resource}})
	return repo.(*repository)
}

// collections returns where each resource type is, once the site has shown that it knows who is asking.
func (s *Site) collections(ctx context.Context, c *client) (map[string]url.URL, error) {
	select {
	case s.indexing <- struct{}{}:
		defer func() { <-s.indexing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A failed login is remembered too, since Drupal locks an account after five.
	if time.Now().After(s.index.expires) {
		fresh, err := readIndex(ctx, c)
		if err != nil {
			return nil, err
		}
		s.index = fresh
	}
	if s.index.loginFailed {
		return nil, c.unavailable("the site did not accept the credentials. Check them in %s, and that the site allows "+
			"this kind of login. After several failures, Drupal refuses even the right password for a while.", c.setting)
	}
	return s.index.collections, nil
}

func readIndex(ctx context.Context, c *client) (index, error) {
	answer, err := c.send(ctx, http.MethodGet, c.entry, nil)
	if err != nil {
		return index{}, err
	}
	read := index{collections: map[string]url.URL{}, expires: time.Now().Add(indexLife)}
	for name, link := range answer.Links {
		// A site behind a proxy may link to a name other than the configured one, so only the path is taken.
		if target, err := c.entry.Parse(link.Href); err == nil && strings.Contains(name, typeSeparator) {
			read.collections[name] = url.URL{Scheme: c.entry.Scheme, Host: c.entry.Host, Path: target.Path}
		}
	}
	switch hasLogin := c.authorization != ""; {
	case answer.status == http.StatusUnauthorized && hasLogin:
		read.loginFailed = true
	case answer.status == http.StatusOK && len(read.collections) > 0:
		// Drupal answers a wrong password as if there were none.
		read.loginFailed = hasLogin && answer.Meta.Links.Me == nil
	case answer.status == http.StatusOK, answer.status == http.StatusNotFound:
		return index{}, c.unavailable("its URL is not the index of a Drupal JSON:API. Check that the URL in %s ends in /jsonapi, "+
			"and that the JSON:API module is enabled.", c.setting)
	default:
		return index{}, c.refusal(answer, "read its index")
	}
	return read, nil
}

func (c *client) unavailable(format string, args ...any) error {
	return &source.Unavailable{Message: "Cannot use " + c.title + ": " + fmt.Sprintf(format, args...)}
}
