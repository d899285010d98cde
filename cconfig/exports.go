package cconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"cdist/internal/atomicfile"
)

// The versions of the files in an export store. The first is still written where
// nothing is sealed, since controllers of several releases may share a store.
const (
	plainExportsFormat = 1
	exportsFormat      = 2
)

// Export is a declaration that a host has stored for others to collect.
type Export struct {
	Name       Text              `json:"name"`
	Position   Position          `json:"position"`
	Tags       []string          `json:"tags"`
	Parameters map[string][]Text `json:"parameters"`
	Stdin      Text              `json:"stdin,omitempty"`
	// Files holds, by parameter, the content of files that end with the run.
	Files map[string]Text `json:"files,omitempty"`
	// Sealed is set in place of Parameters, Stdin and Files, and holds them encrypted.
	Sealed string `json:"sealed,omitempty"`

	After           []string `json:"after,omitempty"`
	Notify          []string `json:"notify,omitempty"`
	Subscribe       []string `json:"subscribe,omitempty"`
	RequiredBy      []string `json:"required_by,omitempty"`
	ConflictHandler string   `json:"conflicthandler,omitempty"`
	Order           *int     `json:"order,omitempty"`
	Sensitive       bool     `json:"sensitive,omitempty"`

	Retries    *int           `json:"retries,omitempty"`
	RetryDelay *time.Duration `json:"retry_delay_ns,omitempty"`
}

// NewExport captures a declaration with the values that travel with it.
func NewExport(d *Declaration, values Values, tags []string) (Export, error) {
	stdin, err := values.Stdin.Bytes()
	export := Export{
		Name: Text(d.Name.String()), Position: d.Position, Tags: tags, Parameters: map[string][]Text{}, Stdin: Text(stdin),
		After: nameStrings(d.Require), Notify: nameStrings(d.Meta.Notify), Subscribe: nameStrings(d.Meta.Subscribe),
		RequiredBy: nameStrings(d.Meta.RequiredBy), ConflictHandler: d.Meta.ConflictHandler, Order: d.Meta.Order,
		Sensitive: d.Meta.Sensitive, Retries: d.Meta.Retries, RetryDelay: d.Meta.RetryDelay,
	}
	for name, list := range values.Parameters {
		export.Parameters[name] = convert[Text](list)
	}
	return export, err
}

type sealedValues struct {
	Parameters map[string][]Text `json:"parameters"`
	Stdin      Text              `json:"stdin,omitempty"`
	Files      map[string]Text   `json:"files,omitempty"`
}

// Seal encrypts the values. The name, tags and edges stay readable, so that only
// a host that collects the export needs a key.
func (e Export) Seal(encrypt func(text string) (string, error)) (Export, error) {
	values, err := json.Marshal(sealedValues{e.Parameters, e.Stdin, e.Files})
	if err != nil {
		return e, err
	}
	e.Parameters, e.Stdin, e.Files = map[string][]Text{}, "", nil
	e.Sealed, err = encrypt(string(values))
	return e, err
}

// Unseal undoes Seal, and returns any other export as it is.
func (e Export) Unseal(decrypt func(ciphertext string) (string, error)) (Export, error) {
	if e.Sealed == "" {
		return e, nil
	}
	text, err := decrypt(e.Sealed)
	if err != nil {
		return e, err
	}
	var values sealedValues
	if json.Unmarshal([]byte(text), &values) != nil {
		return e, errors.New("its sealed values are damaged")
	}
	e.Parameters, e.Stdin, e.Files, e.Sealed = values.Parameters, values.Stdin, values.Files, ""
	return e, nil
}

// Declaration turns the export back, checking its names as if they were typed.
func (e Export) Declaration(exporter string) (*Declaration, error) {
	var errs []error
	parse := func(texts ...string) (names []Name) {
		for _, text := range texts {
			name, err := ParseName(text)
			names, errs = append(names, name), append(errs, err)
		}
		return names
	}
	d := &Declaration{
		Name: parse(string(e.Name))[0], Position: e.Position, Exporter: exporter, Given: Parameters{},
		Stdin: NewContent([]byte(e.Stdin)), After: parse(e.After...),
		Meta: Meta{
			Notify: parse(e.Notify...), Subscribe: parse(e.Subscribe...), RequiredBy: parse(e.RequiredBy...),
			Tags: e.Tags, ConflictHandler: e.ConflictHandler, Order: e.Order, Sensitive: e.Sensitive,
			Retries: e.Retries, RetryDelay: e.RetryDelay,
		},
	}
	for name, list := range e.Parameters {
		d.Given[name] = convert[string](list)
	}
	return d, errors.Join(errs...)
}

func convert[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}

// Text is a string that survives JSON whatever its bytes.
type Text string

type binaryText struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON writes a plain string where the text is UTF-8.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(binaryText{[]byte(t)})
}

// UnmarshalJSON reads both forms.
func (t *Text) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) == nil {
		return nil
	}
	var binary binaryText
	err := json.Unmarshal(data, &binary)
	*t = Text(binary.Base64)
	return err
}

// ExportStore is a directory with a file for each exporting host. A file is
// replaced by a rename, so runs that overlap see it whole, old or new.
type ExportStore string

type exportFile struct {
	Format  int      `json:"format"`
	Exports []Export `json:"exports"`
}

func (s ExportStore) path(host string) string {
	return filepath.Join(string(s), url.PathEscape(host)+".json")
}

// Hosts lists the hosts that have exports, sorted.
func (s ExportStore) Hosts() ([]string, error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var hosts []string
	for _, entry := range entries {
		escaped, isExport := strings.CutSuffix(entry.Name(), ".json")
		if host, err := url.PathUnescape(escaped); isExport && err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts, err
}

// Load reads one host's exports; a host without a file has none.
func (s ExportStore) Load(host string) ([]Export, error) {
	content, err := os.ReadFile(s.path(host))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file exportFile
	err = json.Unmarshal(content, &file)
	switch {
	case file.Format > exportsFormat:
		return nil, fmt.Errorf("%s has format %d, but this cdist reads format %d; upgrade cdist", s.path(host), file.Format, exportsFormat)
	case err != nil || file.Format < 1:
		return nil, fmt.Errorf("%s is damaged; run `cdist config %s` to write it again, or `cdist exports forget %s`", s.path(host), host, host)
	}
	return file.Exports, nil
}

// Replace stores a host's exports in place of all its earlier ones.
func (s ExportStore) Replace(host string, exports []Export) error {
	if len(exports) == 0 {
		if err := os.Remove(s.path(host)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	format := plainExportsFormat
	if slices.ContainsFunc(exports, func(e Export) bool { return e.Sealed != "" }) {
		format = exportsFormat
	}
	content, err := json.MarshalIndent(exportFile{format, exports}, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path(host), append(content, '\n'), 0o600)
}
