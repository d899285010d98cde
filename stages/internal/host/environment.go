package host

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/types"
)

func levelName(level report.Level) string {
	return map[report.Level]string{
		report.Trace: "TRACE", report.Debug: "DEBUG", report.Verbose: "VERBOSE", report.Info: "INFO",
		report.Warning: "WARNING", report.Error: "ERROR", report.Off: "OFF",
	}[level]
}

// setEnvironment takes the variables that name the target.
func (h *Host) setEnvironment(names []string) {
	level := cmp.Or(h.LogLevel, report.Warning)
	h.env = slices.Concat(names, []string{
		"__target_host_tags=" + strings.Join(h.Tags, ","),
		"__cdist_log_level=" + strconv.Itoa(int(level)),
		"__cdist_log_level_name=" + levelName(level),
	})
	if h.DryRun {
		h.env = append(h.env, "__cdist_dry_run=1")
	}
	if h.Trial != nil {
		h.env = append(h.env, "__root="+h.Trial.Root)
	}
	h.localEnv = slices.Concat(h.environment, h.env, []string{
		"__global=" + h.Dir.Global,
		"__files=" + h.Dir.Global + "/conf/files",
		"__remote_exec=" + h.runner.RemoteExec(),
		"__remote_copy=" + h.runner.RemoteCopy(),
		"__cdist_library=" + h.Conf.ShellLibrary(),
		"__cdist_object_marker=" + cconfig.Marker,
	})
}

func (h *Host) typeEnv(kind *types.Type) []string {
	return []string{"__type=" + h.Dir.Global + "/conf/type/" + kind.Entry()}
}

// ObjectEnv is what an object's scripts get on the controller.
func (h *Host) ObjectEnv(object *plan.Object) []string {
	return append(h.typeEnv(object.Type),
		"__object="+object.Dir, "__object_id="+object.Name.ID, "__object_name="+object.Name.String())
}

// ManifestEnv is what manifests get besides.
func (h *Host) ManifestEnv(script string) []string {
	return []string{
		"__manifest=" + h.Dir.Global + "/conf/manifest",
		"__cdist_manifest=" + script,
		"__cdist_type_base_path=" + h.Dir.Global + "/conf/type",
		"__cdist_colored_log=" + strconv.FormatBool(h.Colored),
	}
}
