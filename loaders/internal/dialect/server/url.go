package server

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/loaders/internal/database"
)

// ParseURL returns the URL with its final user name and password, and its other options.
//
// It refuses a raw @ or # past the host: that shows that a password has run over into parts that messages name.
func (s *Server) ParseURL() (*url.URL, url.Values, error) {
	scheme, rest, ok := strings.Cut(s.Config.Location, "://")
	authority := rest
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		authority = rest[:end]
	}
	hostStart := strings.LastIndex(authority, "@") + 1
	parsed, err := url.Parse(scheme + "://" + rest[hostStart:])
	if !ok || err != nil || !strings.EqualFold(parsed.Scheme, scheme) || strings.ContainsAny(rest[len(authority):], "@#") {
		return nil, nil, s.malformed()
	}
	options, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, nil, s.malformed()
	}
	s.passwordInOptions = options.Has("password")
	user, password, _ := strings.Cut(strings.TrimSuffix(authority[:hostStart], "@"), ":")
	user = cmp.Or(s.Config.Username, Take(options, "user"), unescape(user))
	s.passwordUnescaped = s.Config.Password == "" && !s.passwordInOptions && unescape(password) != password
	password = cmp.Or(s.Config.Password, Take(options, "password"), unescape(password))
	if password != "" {
		parsed.User = url.UserPassword(user, password)
	} else if user != "" {
		parsed.User = url.User(user)
	}
	s.optionNames = slices.Sorted(maps.Keys(options))
	seconds, err := strconv.ParseUint(cmp.Or(options.Get("connect_timeout"), "0"), 10, 16)
	if err != nil {
		return nil, nil, s.BadURL("its connect_timeout is not a number of seconds")
	}
	s.Timeout = cmp.Or(time.Duration(seconds)*time.Second, defaultConnectTimeout)
	return parsed, options, nil
}

// unescape takes text that is not validly escaped to mean itself.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Take removes an option that has any of these names, and returns its value.
func Take(options url.Values, names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, options.Get(name))
		options.Del(name)
	}
	return value
}

// Identify notes what messages may show, and what they may not. It refuses a name that holds = or &, where an option
// such as the password has lost its question mark.
func (s *Server) Identify(address, user, password string) error {
	if strings.ContainsAny(address, "=&") || strings.ContainsAny(user, "=&") && s.Config.Username == "" {
		return s.malformed()
	}
	s.address, s.password = address, password
	return nil
}

func (s *Server) malformed() error {
	return database.Unavailable("Cannot use %s: its URL is malformed. Write %s as scheme://user:***@host:port/database?option=value, "+
		"with any / # ? in the user or password as %%2F %%23 %%3F, and any @ %% & in an option as %%40 %%25 %%26.", s.Config.Title, s.Config.Setting)
}

// BadURL takes a fault that shows no value from the URL, as any might hold a password.
func (s *Server) BadURL(fault string) error {
	return database.Unavailable("Cannot use %s: %s. Correct %s.", s.Config.Title, fault, s.Config.Setting)
}

// BadOption names the option, unless it could be the rest of a password that holds a raw &.
func (s *Server) BadOption(name, fault string) error {
	if s.passwordInOptions || name == "" {
		return s.BadURL("an option in its URL " + fault)
	}
	return s.BadURL("the option '" + name + "' in its URL " + fault)
}

// optionNamedIn returns the option that a server's error is about, or "".
func (s *Server) optionNamedIn(err error) string {
	for _, name := range s.optionNames {
		if strings.Contains(err.Error(), `"`+name+`"`) || strings.Contains(err.Error(), "parameter: "+name+" ") {
			return name
		}
	}
	return ""
}
