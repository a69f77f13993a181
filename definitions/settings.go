package definitions

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions/sqltext"
	"toolctl/definitions/suggest"
)

// Settings are the contents of toolctl.yaml.
type Settings struct {
	Store   string // a path or URL; may hold ${VAR}
	UID     *int   // the account for calls that name none
	Timeout time.Duration
	// LockTimeout is how long a write or a preview waits for a lock, with 0 for ever. Nil leaves it to the defaults.
	LockTimeout *time.Duration
	Sources     map[string]Source
	History     History
	Policy      Policy
	// ScanLimit is the size in bytes of the largest table that is scanned to find the rows that a transaction wrote.
	ScanLimit int64

	HandleTTL  time.Duration
	AgentTools []string // the patterns of mcp.tools; nil if there is no such key
	Approve    Approval // mcp.approve
	MaxResult  int      // mcp.max_result, in bytes

	HasAccounts bool // the file has `roles` or `users`
	Roles       map[string][]string
	Users       []User

	Environments map[string]Environment
	// Project.UseEnvironment sets these two. Where there is no environment, its name is empty.
	Environment Environment
	Variables   Variables

	defaultEnvironment string
	variables          variableSettings
}

// Approval says which calls of an agent a person must approve.
type Approval string

// The settings of mcp.approve.
const (
	ApproveNone        Approval = "none"
	ApproveDestructive Approval = "destructive"
	ApproveModifying   Approval = "modifying"
)

// History says whether runs that modify are recorded.
type History struct {
	On   bool
	Keep time.Duration // 0 for ever
}

// Source is a place outside toolctl that keeps entities. Each part may hold ${VAR}.
type Source struct {
	Name string
	URL  string

	// The account on a server or a site, as plain text. Only a Drupal site takes a token.
	Username, Password, Token string

	Timezone string // in place of a database server's own

	At Position // of the URL
}

// Kind is a kind of source.
type Kind = sqltext.Kind

// The kinds of sources.
const (
	SQLite          = sqltext.SQLite
	PostgreSQL      = sqltext.PostgreSQL
	MySQL           = sqltext.MySQL
	Drupal     Kind = "Drupal"
)

// KindOf returns the kind of source that a URL's scheme names, or "".
func KindOf(url string) Kind {
	switch scheme, _, _ := strings.Cut(url, ":"); strings.ToLower(scheme) {
	case "sqlite":
		return SQLite
	case "postgres", "postgresql":
		return PostgreSQL
	case "mysql", "mariadb":
		return MySQL
	case "http", "https":
		return Drupal
	}
	return ""
}

// AnonymousRole is the role of uid 0.
const AnonymousRole = "anonymous"

// User is a declared account.
type User struct {
	UID     int
	Name    string
	Roles   []string
	Blocked bool
}

// AccountName returns that of a user, or else one that stands for the uid.
func (s *Settings) AccountName(uid int) string {
	for _, user := range s.Users {
		if user.UID == uid && user.Name != "" {
			return user.Name
		}
	}
	return cmp.Or(map[int]string{0: AnonymousRole, 1: "admin"}[uid], fmt.Sprint("uid ", uid))
}

// FindAccount returns the uid of the account that has this AccountName or number.
func (s *Settings) FindAccount(name string) (uid int, err error) {
	var uids []int
	for _, user := range s.Users {
		uids = append(uids, user.UID)
	}
	var names []string
	for _, uid := range append(uids, 0, 1) {
		if names = append(names, s.AccountName(uid)); name == s.AccountName(uid) || name == strconv.Itoa(uid) {
			return uid, nil
		}
	}
	return 0, fmt.Errorf("User '%s' not found. %s", name, suggest.Sentence(name, slices.Compact(slices.Sorted(slices.Values(names)))))
}

// Grants reports whether any role holds a permission.
func (s *Settings) Grants(permission string) bool {
	for _, grants := range s.Roles {
		if slices.ContainsFunc(grants, func(grant string) bool { return Matches(grant, permission) }) {
			return true
		}
	}
	return false
}

// Matches reports whether text fits a pattern, in which a trailing * stands for any ending.
func Matches(pattern, text string) bool {
	if prefix, wild := strings.CutSuffix(pattern, "*"); wild {
		return strings.HasPrefix(text, prefix)
	}
	return pattern == text
}
