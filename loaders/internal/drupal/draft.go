package drupal

import (
	"context"
	"net/http"
	"net/url"
)

const (
	moderationState = "moderation_state"
	draftAdvice     = "JSON:API cannot change or publish a draft, so publish or delete it on the site."
)

// isDraft reports whether this is a revision other than the default one, to which it then links.
func (r resource) isDraft() bool { return r.Links["latest-version"].Href != "" }

// hasDraft asks for the latest revision, since the link to it is there whether or not it is another one.
func (e *endpoint) hasDraft(ctx context.Context, current resource) (bool, error) {
	if current.Attributes[moderationState] == nil {
		return false, nil
	}
	parameters := url.Values{"resourceVersion": {"rel:working-copy"}}
	e.selectFields(parameters, current.bundle(), []string{moderationState})
	target := e.individual(current.bundle(), current.ID)
	target.RawQuery = parameters.Encode()
	a, err := e.send(ctx, http.MethodGet, target, nil)
	if err != nil {
		return false, err
	}
	// The user has read the default revision, so one that is forbidden is another.
	return a.status == http.StatusForbidden || len(a.Data) == 1 && a.Data[0].isDraft(), nil
}
