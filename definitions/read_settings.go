package definitions

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"
)

const (
	defaultStore     = ".toolctl/store.db"
	defaultHandleTTL = 168 * time.Hour
	defaultScanLimit = 1 << 30
)

func settingsKeys() []string {
	return []string{"store", "uid", "timeout", "lock_timeout", "scan_limit", "handle_ttl", "sources", "roles", "users", "mcp", "history", "policy", "env", "env_files", "environment", "environments"}
}

func parseSettings(text []byte) (*Settings, error) {
	r := newReader(SettingsFile, text)
	for i, line := range r.lines {
		if mayHoldSecret(line) {
			r.lines[i] = ""
		}
	}
	s := r.section(r.parse(text, maxDefinitionBytes), "The settings", settingsKeys())
	settings := &Settings{
		Store:       cmp.Or(s.text("store"), defaultStore),
		Timeout:     s.duration("timeout"),
		LockTimeout: s.optionalDuration("lock_timeout"),
		HandleTTL:   cmp.Or(s.duration("handle_ttl"), defaultHandleTTL),
		Sources:     s.sources(),
		History:     s.history(),
		Policy:      s.policy(Policy{}),
		ScanLimit:   *cmp.Or(s.optionalSize("scan_limit"), new(int64(defaultScanLimit))),
		variables:   s.variables(),
		Roles:       map[string][]string{},
		HasAccounts: s.keys["roles"] != nil || s.keys["users"] != nil,
	}
	if ttl, err := ParseDuration(s.text("handle_ttl")); err == nil && ttl == 0 {
		s.fail(s.values["handle_ttl"], "'handle_ttl' must be more than 0.")
	}
	s.section(s.values["mcp"], "'mcp'", []string{"tools", "approve", "max_result"}).readMCP(settings)
	if s.has("uid") {
		settings.UID = new(s.natural(s.values["uid"], "'uid'"))
	}
	s.readEnvironments(settings)
	for name, node := range s.entries(s.values["roles"], "'roles'") {
		settings.Roles[name.Value] = s.scalars(node, "A role")
	}
	uids, names := map[int]bool{}, map[string]bool{}
	for _, node := range s.list("users") {
		own := r.section(node, "A user", []string{"uid", "name", "roles", "blocked"})
		user := own.user(settings)
		if uids[user.UID] && own.has("uid") {
			s.fail(own.values["uid"], "Another user has uid %d.", user.UID)
		} else if names[user.Name] && user.Name != "" {
			s.fail(own.values["name"], "Another user is named '%s'.", user.Name)
		}
		uids[user.UID], names[user.Name] = true, true
		settings.Users = append(settings.Users, user)
	}
	return settings, r.err()
}

// mayHoldSecret goes by the text alone, so that it also covers a file that is not valid YAML.
func mayHoldSecret(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"@", "pas", "pwd", "tok", "secret"}, func(sign string) bool { return strings.Contains(line, sign) })
}

func (s section) readMCP(settings *Settings) {
	if s.has("tools") {
		settings.AgentTools = append([]string{}, s.texts("tools")...)
	}
	approve := s.choice("approve", string(ApproveNone), string(ApproveDestructive), string(ApproveModifying))
	settings.Approve, settings.MaxResult = cmp.Or(Approval(approve), ApproveDestructive), MaxOutputBytes
	if s.has("max_result") {
		size, err := humanize.ParseBytes(s.text("max_result"))
		if err != nil || size == 0 {
			s.fail(s.values["max_result"], "'max_result' must be a size of more than 0, such as 100KiB or 2MiB.")
		}
		settings.MaxResult = int(min(size, math.MaxInt32))
	}
}

// optionalDuration returns nil if there is no such key.
func (s section) optionalDuration(key string) *time.Duration {
	if !s.has(key) {
		return nil
	}
	return new(s.duration(key))
}

// optionalSize returns nil if there is no such key.
func (s section) optionalSize(key string) *int64 {
	if !s.has(key) {
		return nil
	}
	size, err := humanize.ParseBytes(s.text(key))
	if err != nil {
		s.fail(s.values[key], "'%s' must be a size, such as 500MiB or 2GiB.", key)
	}
	return new(int64(min(size, math.MaxInt64)))
}

func (s section) history() History {
	node := s.values["history"]
	if node == nil || node.Kind == yaml.ScalarNode {
		on, ok := jsonvalue.ParseBool(s.text("history"))
		if !ok && node != nil {
			s.fail(node, "'history' must be true, false, or a map such as {keep: 90d}.")
		}
		return History{On: on}
	}
	own := s.section(node, "'history'", []string{"keep"})
	const hoursPerDay, maxDays = 24, 100_000
	text := own.text("keep")
	if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%fh", min(days, maxDays)*hoursPerDay)
	}
	keep, _ := ParseDuration(text)
	if keep == 0 && own.has("keep") {
		s.fail(own.values["keep"], "'keep' must be a time of more than 0 with a unit, such as 12h or 90d. To keep runs for ever, write `history: true`.")
	}
	return History{On: true, Keep: keep}
}

func (s section) sources() map[string]Source {
	sources := map[string]Source{}
	for name, node := range s.entries(s.values["sources"], "'sources'") {
		sources[name.Value] = s.source(name.Value, node)
	}
	return sources
}

func (r *reader) source(name string, node *yaml.Node) Source {
	s := r.section(node, "A source", []string{"url", "username", "password", "token", "timezone"})
	s.need("url", `"sqlite:data/shop.sqlite"`)
	switch kind := KindOf(s.text("url")); {
	case kind == SQLite:
		s.forbid("does not apply to SQLite, which has no accounts", "username", "password", "token")
		s.forbid("does not apply to SQLite, whose time zone is UTC", "timezone")
	case kind != "" && kind != Drupal:
		s.forbid("is for a Drupal site; a database takes 'username' and 'password'", "token")
	case s.has("token"):
		s.forbid("cannot be used together with 'token'", "username", "password")
	case kind == Drupal && (s.has("username") || s.has("password")):
		s.need("username", "editor")
		s.need("password", `"${DRUPAL_PASSWORD}"`)
	}
	if KindOf(s.text("url")) == Drupal {
		s.forbid("is for a database; a Drupal site gives each time with its offset", "timezone")
	}
	return Source{
		Name: name, URL: s.text("url"), Username: s.text("username"), Password: s.text("password"), Token: s.text("token"),
		Timezone: s.text("timezone"), At: s.at(s.values["url"]),
	}
}

func (s section) user(settings *Settings) User {
	s.need("uid", "2")
	user := User{Name: s.text("name"), Roles: s.texts("roles"), Blocked: s.flag("blocked", false)}
	if !s.has("uid") {
		return user
	}
	user.UID = s.natural(s.values["uid"], "'uid'")
	if s.values["uid"].Value == "0" {
		s.fail(s.values["uid"], "uid 0 is anonymous, whose permissions are those of the role `anonymous`. Number users from 1.")
	}
	for _, role := range user.Roles {
		_, known := settings.Roles[role]
		if role == AnonymousRole {
			s.fail(s.values["roles"], "The role %s is for uid 0 only. Give the user a role of another name.", role)
		} else if !known {
			s.fail(s.values["roles"], "Unknown role '%s'. %s", role, suggest.Sentence(role, slices.Sorted(maps.Keys(settings.Roles))))
		}
	}
	return user
}
