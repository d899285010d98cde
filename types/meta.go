package types

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cdist/cconfig"
)

func metaNames() []string {
	return []string{"notify", "subscribe", "required-by", "tag", "conflicthandler", "order", "export", "sensitive", "retries", "retry-delay", "unset", "append"}
}

// metaparameter gives the one of this name, or nil.
func metaparameter(name string) *Attribute {
	switch {
	case name == "export" || name == "sensitive":
		return &Attribute{Name: name, Kind: KindFlag, meta: true}
	case slices.Contains(metaNames(), name):
		return &Attribute{Name: name, Kind: KindString, meta: true}
	}
	return nil
}

func setMeta(meta *cconfig.Meta, name, value string) (err error) {
	switch name {
	case "notify":
		meta.Notify, err = appendNames(meta.Notify, value)
	case "subscribe":
		meta.Subscribe, err = appendNames(meta.Subscribe, value)
	case "required-by":
		meta.RequiredBy, err = appendNames(meta.RequiredBy, value)
	case "tag":
		tags := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		if len(tags) == 0 {
			return errors.New("the tag is empty; is a variable unset?")
		}
		meta.Tags = append(meta.Tags, tags...)
	case "conflicthandler":
		if value == "" || value[0] == '.' || strings.ContainsAny(value, "/\n") {
			return fmt.Errorf("%q is no handler's name; use concat, merge, ignore, or a file in the type's or the site's conflicthandler/", value)
		}
		meta.ConflictHandler = value
	case "order":
		order, err := strconv.Atoi(value)
		if err != nil {
			return fmt.Errorf("%q is not an integer, such as 10", value)
		}
		meta.Order = &order
	case "retries":
		count, err := strconv.Atoi(value)
		if err != nil || count < 0 {
			return fmt.Errorf("%q is not a number of further tries, such as 3", value)
		}
		meta.Retries = &count
	case "retry-delay":
		meta.RetryDelay, err = parseDelay(value)
	case "unset":
		meta.Unset = append(meta.Unset, value)
	case "append":
		meta.Append = append(meta.Append, value)
	case "export":
		meta.Export = true
	case "sensitive":
		meta.Sensitive = true
	}
	return err
}

// parseDelay takes a duration, or a number of seconds.
func parseDelay(value string) (*time.Duration, error) {
	text := value
	if isUnsignedNumber(value) {
		text += "s"
	}
	delay, err := time.ParseDuration(text)
	if err != nil || delay < 0 {
		return nil, fmt.Errorf("%q is not a time, such as 10, 0.5s or 2m", value)
	}
	return &delay, nil
}

// appendNames takes one object name, whose id may hold spaces, or a list of
// names as require= does.
func appendNames(names []cconfig.Name, value string) ([]cconfig.Name, error) {
	texts := strings.Fields(value)
	if len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return !strings.HasPrefix(text, "__") }) {
		texts = []string{value}
	}
	for _, text := range texts {
		name, err := cconfig.ParseName(text)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
