package types

import (
	"slices"

	"cdist/conf"
)

// Entry is the type's path below conf/type, on the controller and on the target.
func (t *Type) Entry() string {
	if t.Hidden {
		return conf.HiddenTypes + "/" + t.Name
	}
	return t.Name
}

// ForCall is Load, except that a built-in type steps aside for a fallback dir's
// type of its name if the call has a parameter which only that one takes.
func (l *Library) ForCall(name string, args []string) (*Type, error) {
	t, err := l.Load(name)
	dir, hides := l.site.HiddenTypeDir(name)
	if err != nil || !hides {
		return t, err
	}
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	own := options(t.Attributes)
	unknown := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return own.isValue(arg) || own.takes(arg) })
	if len(unknown) == 0 {
		return t, nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	hidden := l.hidden[name]
	if hidden == nil {
		if hidden, err = l.read(name, dir, nil); err != nil {
			return nil, err
		}
		hidden.Hidden, l.hidden[name] = true, hidden
	}
	if slices.ContainsFunc(unknown, options(hidden.Attributes).takes) {
		return hidden, nil
	}
	return t, nil
}
