package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/winnow-logs/winnow/engine"
)

const (
	defaultMaxLines   = 1000
	highestMaxLines   = 100_000
	defaultTailWindow = 10 * time.Minute
	highestMiB        = 1 << 30
)

// jsonData is a datasource's settings as Grafana stores them.
type jsonData struct {
	Lake           string `json:"lake"`
	Tenant         string `json:"tenant"`
	MaxLines       count  `json:"maxLines"`
	ResultCache    bool   `json:"resultCache"`
	QueryMemoryMiB count  `json:"queryMemoryMiB"`
	TailWindow     span   `json:"tailWindow"`

	S3Endpoint    string `json:"s3Endpoint"`
	S3Region      string `json:"s3Region"`
	S3PathStyle   bool   `json:"s3PathStyle"`
	S3AmbientRole bool   `json:"s3AmbientRole"`

	Engine       string `json:"engine"`
	TrinoURL     string `json:"trinoUrl"`
	TrinoAutoMiB count  `json:"trinoAutoMiB"`

	TraceDatasourceUID string         `json:"traceDatasourceUid"`
	DerivedFields      []derivedField `json:"derivedFields"`
}

// settings is jsonData checked, with its defaults and secrets.
type settings struct {
	engine      engine.Options
	maxLines    int
	queryMemory int64
	tailWindow  time.Duration
	links       []link
}

func parseSettings(stored backend.DataSourceInstanceSettings) (settings, error) {
	given := jsonData{ResultCache: true}
	if err := decode(stored.JSONData, &given); err != nil {
		return settings{}, fmt.Errorf("the datasource's settings: %w", err)
	}
	given.Lake = strings.TrimSpace(given.Lake)
	switch {
	case given.Lake == "":
		return settings{}, errors.New("the datasource has no lake; set it to a directory or to s3://bucket/prefix")
	case given.MaxLines > highestMaxLines:
		return settings{}, fmt.Errorf("the datasource's maxLines is %d; the most is %d", given.MaxLines, highestMaxLines)
	case max(given.QueryMemoryMiB, given.TrinoAutoMiB) > highestMiB:
		return settings{}, errors.New("the datasource's queryMemoryMiB or trinoAutoMiB is too large; the unit is MiB")
	case given.S3AmbientRole && !ambientRoleAllowed():
		return settings{}, fmt.Errorf("the datasource may not use the host's role, because %s is not true; give it keys, "+
			"or ask Grafana's operator to set allow_ambient_role = true in the section [plugin.%s]", ambientRoleVariable, ID)
	}
	if err := checkTrinoURL(given.TrinoURL); err != nil {
		return settings{}, err
	}
	links, err := compileLinks(given.TraceDatasourceUID, given.DerivedFields)
	if err != nil {
		return settings{}, err
	}
	secret := stored.DecryptedSecureJSONData
	return settings{
		maxLines:    cmp.Or(int(given.MaxLines), defaultMaxLines),
		queryMemory: int64(given.QueryMemoryMiB) << 20,
		tailWindow:  cmp.Or(time.Duration(given.TailWindow), defaultTailWindow),
		links:       links,
		engine: engine.Options{
			Lake:        given.Lake,
			Tenant:      cmp.Or(given.Tenant, "default"),
			ResultCache: given.ResultCache,
			S3: engine.S3Options{
				Endpoint:     strings.TrimSpace(given.S3Endpoint),
				Region:       strings.TrimSpace(given.S3Region),
				PathStyle:    given.S3PathStyle,
				AmbientRole:  given.S3AmbientRole,
				AccessKey:    strings.TrimSpace(secret["s3AccessKey"]),
				SecretKey:    strings.TrimSpace(secret["s3SecretKey"]),
				SessionToken: strings.TrimSpace(secret["s3SessionToken"]),
			},
			Trino: engine.TrinoOptions{
				Engine:    given.Engine,
				URL:       strings.TrimSpace(given.TrinoURL),
				Password:  secret["trinoPassword"],
				Token:     strings.TrimSpace(secret["trinoToken"]),
				AutoBytes: int64(given.TrinoAutoMiB) << 20,
			},
		},
	}, nil
}

// checkTrinoURL keeps secrets out of jsonData, which viewers can read, and keeps
// whoever edits a datasource from using the files and tickets of Grafana's host.
func checkTrinoURL(address string) error {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return errors.New("the datasource's trinoUrl is not a URL") // the cause would repeat a password
	}
	if _, hasPassword := parsed.User.Password(); hasPassword {
		return errors.New("the datasource's trinoUrl holds a password; move it to the secure setting trinoPassword")
	}
	for name := range parsed.Query() {
		switch lower := strings.ToLower(name); {
		case lower == "accesstoken", lower == "extra_credentials", lower == "sslclientkey":
			return fmt.Errorf("the datasource's trinoUrl holds the secret %s; sign in with the secure setting trinoPassword or trinoToken", name)
		case strings.HasSuffix(lower, "path"), strings.HasPrefix(lower, "kerberos"):
			return fmt.Errorf("the datasource's trinoUrl may not set %s, which reads files on Grafana's host; give a certificate as SSLCert", name)
		}
	}
	return nil
}
