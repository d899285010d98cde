package host

import (
	"strings"

	"cdist/internal/plan"
	"cdist/internal/report"
)

// Limits on what is kept of a local script's output.
const (
	largestCode = 64 << 20
	largestLog  = 1 << 20
)

// KeepOutput stores what a script printed as stdout/NAME and stderr/NAME of its
// object, or with none, of $__global.
func (h *Host) KeepOutput(object *plan.Object, name string, output Output) error {
	label, owner := name, ""
	if object != nil {
		owner = object.Name.String()
		label = owner + ": " + name
	}
	for _, warning := range output.Warnings {
		h.Log(report.Warning, warning)
	}
	for i, printed := range [][]byte{output.Stdout, output.Stderr} {
		if len(printed) == 0 {
			continue
		}
		stream, text := []string{"stdout", "stderr"}[i], h.Secrets.MaskOutput(owner, string(printed))
		// What code prints is reported with its object.
		if h.ShowOutput && !strings.HasPrefix(name, "code-") {
			h.Reporter.Output(h.Name, label, stream, text)
		}
		if object != nil {
			object.Files.Write(stream+"/"+name, []byte(text))
		} else if err := h.Global.Write(stream+"/"+name, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}
