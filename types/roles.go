package types

import (
	"cmp"
	"slices"
)

// role says what an attribute means to the engine, which knows none by its name.
type role string

// The roles that have rules of their own; roleNames lists all.
const (
	rolePlace    role = "place"
	roleSelector role = "selector"
	roleScope    role = "scope"
	roleOnChange role = "onchange"
	roleReboot   role = "reboot"
)

// Roles names the attributes that mean something to the engine. A single name is
// empty if the type has no such attribute.
type Roles struct {
	// Content gives the object's content as text, ContentFile as a file on the
	// controller, and Template as a file to render. "-" stands for stdin.
	Content, ContentFile, Template string
	// Decrypt is a flag which says that the ContentFile is encrypted, and so a secret.
	Decrypt string
	// OnChange holds a command that each change of the object owes.
	OnChange string
	// Listen is a flag with which the object's gencode follows up a required object
	// that changes and leaves a message, as it does a child that changes.
	Listen string
	// Reboot marks a type whose code on the target reboots it, and holds the seconds
	// that the host then has to come back.
	Reboot string
	// Validate holds a check of the configuration. If the object's code reports that it
	// has failed, the changes that notified the object are put back.
	Validate string
	// Places say where a thing goes or whose it is, and so are no secret.
	Places []string
	// Selectors say which records are meant, and want nothing of them. Scopes are
	// those of them that name a part of a file.
	Selectors, Scopes []string
}

// Roles gives what the key Role says in the type's attributes.
func (t *Type) Roles() Roles { return t.roles }

// FragmentRoles is Roles for the concat handler, which also joins the --text,
// --source and --template of a type that marks no content.
func (t *Type) FragmentRoles() Roles {
	if t.roles.Content+t.roles.ContentFile+t.roles.Template != "" {
		return t.roles
	}
	roles := Roles{Content: "text", ContentFile: "source"}
	if t.Attribute(roles.ContentFile) != nil {
		roles.Template = "template"
	}
	return roles
}

func roleNames() []string {
	return []string{"content", "content-file", "template", "place", "selector", "scope", "onchange", "listen", "reboot", "decrypt", "validate"}
}

// contractRole gives the roles that the contracts of mappers, providers and
// native types attach to a name, so that such types need not repeat them.
func contractRole(t *Type, name string) role {
	switch {
	case name == "onchange" && (t.MapperDir != "" || t.Native != ""):
		return roleOnChange
	case !t.HasRecords():
	case name == "file", name == "user":
		return rolePlace
	case slices.Contains([]string{"provider", "delimiter", "key", "name"}, name):
		return roleSelector
	case slices.Contains([]string{"section", "match", "family"}, name):
		return roleScope
	}
	return ""
}

func assignRoles(t *Type) {
	r := &t.roles
	single := map[role]*string{
		"content": &r.Content, "content-file": &r.ContentFile, "template": &r.Template, "decrypt": &r.Decrypt,
		roleOnChange: &r.OnChange, "validate": &r.Validate, "listen": &r.Listen, roleReboot: &r.Reboot,
	}
	for _, a := range t.Attributes {
		if a.role = cmp.Or(a.role, contractRole(t, a.Name)); single[a.role] != nil {
			*single[a.role] = a.Name
		}
		if a.role == rolePlace || a.Name == r.ContentFile || a.Name == r.Template {
			r.Places = append(r.Places, a.Name)
		}
		if a.role == roleSelector || a.role == roleScope || a.role == rolePlace && t.HasRecords() {
			r.Selectors = append(r.Selectors, a.Name)
		}
		if a.role == roleScope {
			r.Scopes = append(r.Scopes, a.Name)
		}
	}
}
