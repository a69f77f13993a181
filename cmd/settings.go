package cmd

import (
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
)

func addGlobalFlags(flags *pflag.FlagSet) {
	flags.StringP("project", "C", "", "the project's root `folder` (default: the nearest)")
	flags.String("env", "", "use the environment with this `name`; @name is short for it")
	flags.String("store", "", "the `path` or URL of the project's store")
	flags.String("uid", "", "run as the account with this `number`")
	flags.String("user", "", "run as the account with this `name`")
	flags.String("handle-ttl", "", "keep agents' handles for this `time` (default: 168h)")
	flags.String("lock-timeout", "", "wait this `time` for a lock (default: 30s; 5s to preview)")
	flags.Bool("json", false, "short for --format=json")
}

// addSettings lays flags over the environment. What neither gives is left to the project's file, which Viper never
// reads: it would change the case of keys.
func (inv *invocation) addSettings(flags *pflag.FlagSet) {
	addGlobalFlags(flags)
	inv.globalFlags, inv.settings = flags, viper.New()
	inv.settings.SetEnvPrefix("toolctl")
	for _, name := range []string{"project", "store", "uid", "timeout", "lock_timeout", "handle_ttl"} {
		inv.settings.MustBindEnv(name)
		if flag := flags.Lookup(strings.ReplaceAll(name, "_", "-")); flag != nil {
			_ = inv.settings.BindPFlag(name, flag) // it fails only for a nil flag
		}
	}
}

// projectRoot returns the folder named or found, or "" outside any project.
func (inv *invocation) projectRoot() (string, error) {
	root := inv.settings.GetString("project")
	switch {
	case root != "":
		return root, nil
	case inv.flagGiven("project"):
		return "", runner.Refuse(runner.InvalidOption, "--project is empty. Name the project's root, or leave the flag out.")
	}
	return runner.FindRoot(), nil
}

// open opens the project, once.
func (inv *invocation) open() (*runner.Project, error) {
	if inv.project != nil {
		return inv.project, nil
	}
	root, err := inv.projectRoot()
	if err != nil {
		return nil, err
	}
	options := runner.Options{Store: inv.settings.GetString("store")}
	if options.Environment, err = inv.environment(); err != nil {
		return nil, err
	}
	if options.Store == "" && inv.flagGiven("store") {
		return nil, runner.Refuse(runner.InvalidOption, "--store is empty. Name a store, or leave the flag out.")
	}
	if options.Timeout, err = duration("TOOLCTL_TIMEOUT", inv.settings.GetString("timeout")); err != nil {
		return nil, err
	}
	if options.LockTimeout, err = duration("--lock-timeout (or TOOLCTL_LOCK_TIMEOUT)", inv.settings.GetString("lock_timeout")); err != nil {
		return nil, err
	}
	const ttlName = "--handle-ttl (or TOOLCTL_HANDLE_TTL)"
	switch ttl, err := duration(ttlName, inv.settings.GetString("handle_ttl")); {
	case err != nil:
		return nil, err
	case ttl == nil:
	case *ttl == 0:
		return nil, runner.Refuse(runner.InvalidOption, "%s must be more than 0.", ttlName)
	default:
		options.HandleTTL = *ttl
	}
	if inv.project, err = runner.Open(root, options); err != nil {
		return nil, err
	}
	for _, warning := range inv.project.Warnings() {
		if !inv.completing() {
			inv.stderr.Say(screen.Warning, warning.Message)
		}
	}
	for _, function := range inv.Functions {
		if err := inv.project.Register(function); err != nil {
			return nil, runner.Refuse(runner.InvalidDefinition, "%w", err)
		}
	}
	return inv.project, nil
}

// tool takes a built-in one without its provider, unless the project has a tool of that name.
func (inv *invocation) tool(id string) (*runner.Tool, error) {
	project, err := inv.open()
	if err != nil {
		return nil, err
	}
	tool, err := project.Find(id)
	if refusedAs(err, runner.ToolNotFound) && isShortCommand(id) {
		err.(*runner.Refusal).Hint = "It is a command. See `" + inv.Name + " " + id + " --help`."
	}
	return tool, err
}

// duration reads a setting's value, and returns nil if it is empty.
func duration(name, text string) (*time.Duration, error) {
	if text == "" {
		return nil, nil
	}
	value, err := definitions.ParseDuration(text)
	if err != nil {
		return nil, runner.Refuse(runner.InvalidOption, "%s %w.", name, err)
	}
	return &value, nil
}

func (inv *invocation) flagGiven(name string) bool { return inv.globalFlags.Changed(name) }

func (inv *invocation) openAsCaller() (*runner.Project, runner.Caller, error) {
	project, err := inv.open()
	if err != nil {
		return nil, runner.Caller{}, err
	}
	caller, err := inv.caller()
	return project, caller, err
}

// caller returns the shell as a caller of the project, which must be open.
func (inv *invocation) caller() (runner.Caller, error) {
	caller := runner.Caller{Invoker: runner.CLI(), Program: inv.Name}
	name, _ := inv.globalFlags.GetString("user")
	switch uid := inv.settings.GetString("uid"); {
	case inv.flagGiven("user") && inv.flagGiven("uid"):
		return caller, runner.Refuse(runner.InvalidOption, "Give --uid or --user, not both.")
	case inv.flagGiven("user") && name == "":
		return caller, runner.Refuse(runner.InvalidOption, "--user is empty. Name an account, or leave the flag out.")
	case name != "":
		caller.Account, caller.Flags = runner.User(name), []string{"--user=" + name}
	case uid != "" || inv.flagGiven("uid"):
		number, err := strconv.ParseUint(uid, 10, 63)
		if err != nil {
			return caller, runner.Refuse(runner.InvalidOption, "--uid (or TOOLCTL_UID) must be an account's number, not '%s'. For a name, use --user.", uid)
		}
		caller.Account, caller.Flags = runner.UID(int(number)), []string{"--uid=" + uid}
	}
	if name := inv.project.Environment().Name; name != "" && (inv.alias != "" || inv.flagGiven("env") || os.Getenv("TOOLCTL_ENV") != "") {
		caller.Flags = append(caller.Flags, "--env="+name)
	}
	if inv.flagGiven("store") {
		caller.Flags = append(caller.Flags, "--store="+withoutPassword(inv.settings.GetString("store")))
	}
	if inv.settings.GetString("project") != "" {
		caller.Flags = append(caller.Flags, "--project="+inv.project.Root())
	}
	return caller, nil
}

// suggest returns a command that reaches the same project as the same account.
func (inv *invocation) suggest(words ...string) string {
	caller, _ := inv.caller() // the command has got this far with it
	return shellescape.QuoteCommand(slices.Concat([]string{inv.Name}, words, caller.Flags))
}

// withoutPassword returns a store's location with a placeholder for any password in it.
func withoutPassword(store string) string {
	if !strings.ContainsAny(store, ":=") {
		return store
	}
	address, err := url.Parse(store)
	if err != nil {
		return "STORE"
	}
	user := address.User
	address.User = nil
	if rest := strings.ToLower(address.String()); strings.Contains(rest, "@") || strings.Contains(rest, "password") || strings.Contains(rest, "pwd") {
		return "STORE" // the password may be anywhere in a URL that is malformed
	}
	if _, has := user.Password(); has {
		address.User = url.UserPassword(user.Username(), "PASSWORD")
		return address.String()
	}
	return store
}
