package postgres

import (
	"net/url"
	"os"
	"strings"

	"toolctl/loaders/internal/database"
)

// variableOptions has, for each of libpq's variables that toolctl honours, the option that it stands for.
func variableOptions() map[string]string {
	return map[string]string{
		"PGHOST": "host", "PGHOSTADDR": "hostaddr", "PGPORT": "port", "PGDATABASE": "dbname", "PGUSER": "user", "PGPASSWORD": "password",
		"PGPASSFILE": "passfile", "PGSERVICE": "service", "PGSERVICEFILE": "servicefile", "PGAPPNAME": "application_name",
		"PGCONNECT_TIMEOUT": "connect_timeout", "PGOPTIONS": "options", "PGTZ": "timezone", "PGDATESTYLE": "datestyle",
		"PGSSLMODE": "sslmode", "PGSSLROOTCERT": "sslrootcert", "PGSSLCERT": "sslcert", "PGSSLKEY": "sslkey", "PGSSLPASSWORD": "sslpassword",
		"PGSSLCERTMODE": "sslcertmode", "PGSSLSNI": "sslsni", "PGSSLNEGOTIATION": "sslnegotiation", "PGCHANNELBINDING": "channel_binding",
		"PGREQUIREAUTH": "require_auth", "PGTARGETSESSIONATTRS": "target_session_attrs",
	}
}

// addVariables fills in what the URL leaves out, from the variables that the driver would miss: those of the project's
// dotenv files and `env`, and two that it does not know.
func (d *dialect) addVariables(parsed *url.URL, options url.Values) {
	_, hasPassword := parsed.User.Password()
	inURL := map[string]bool{
		"host": parsed.Hostname() != "", "port": parsed.Port() != "", "dbname": len(parsed.Path) > 1 || options.Has("database"),
		"user": parsed.User.Username() != "", "password": hasPassword, "datestyle": options.Has("DateStyle"),
	}
	for name, option := range variableOptions() {
		value, _ := d.Config.Variables.Lookup(name)
		missed := value != os.Getenv(name) || name == "PGHOSTADDR" || name == "PGDATESTYLE"
		if value != "" && missed && !inURL[option] && !options.Has(option) {
			options.Set(option, value)
		}
	}
}

// checkVariables refuses one that asks for security which toolctl does not have, rather than connect without.
func (d *dialect) checkVariables(options url.Values) error {
	value := func(name string) string {
		text, _ := d.Config.Variables.Lookup(name)
		return text
	}
	for _, variable := range []struct {
		name string
		asks bool
	}{
		{"PGGSSENCMODE", value("PGGSSENCMODE") == "require" && !options.Has("gssencmode")},
		{"PGREQUIRESSL", value("PGREQUIRESSL") == "1" && value("PGSSLMODE") == "" && !options.Has("sslmode")},
		{"PGSSLMINPROTOCOLVERSION", strings.EqualFold(value("PGSSLMINPROTOCOLVERSION"), "TLSv1.3")},
		{"PGSSLCRL", value("PGSSLCRL") != ""}, {"PGSSLCRLDIR", value("PGSSLCRLDIR") != ""}, {"PGREQUIREPEER", value("PGREQUIREPEER") != ""},
	} {
		if variable.asks {
			return database.Unavailable("Cannot use %s: the environment variable %s asks for a kind of security that toolctl does not have. "+
				"Unset it, and use sslmode.", d.Config.Title, variable.name)
		}
	}
	return nil
}
