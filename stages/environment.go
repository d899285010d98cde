package stages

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
func (r *run) setEnvironment(names []string) {
	level := cmp.Or(r.LogLevel, report.Warning)
	r.hostEnv = slices.Concat(names, []string{
		"__target_host_tags=" + strings.Join(r.host.Tags, ","),
		"__cdist_log_level=" + strconv.Itoa(int(level)),
		"__cdist_log_level_name=" + levelName(level),
	})
	if r.DryRun {
		r.hostEnv = append(r.hostEnv, "__cdist_dry_run=1")
	}
	r.localEnv = slices.Concat(r.environment, r.hostEnv, []string{
		"__global=" + r.dir.Global,
		"__files=" + r.dir.Global + "/conf/files",
		"__remote_exec=" + r.runner.RemoteExec(),
		"__remote_copy=" + r.runner.RemoteCopy(),
		"__cdist_library=" + r.shellLibrary,
		"__cdist_object_marker=" + cconfig.Marker,
	})
}

func (r *run) typeEnv(kind *types.Type) []string {
	return []string{"__type=" + r.dir.Global + "/conf/type/" + kind.Name}
}

func (r *run) objectEnv(object *plan.Object) []string {
	return append(r.typeEnv(object.Type),
		"__object="+object.Dir, "__object_id="+object.Name.ID, "__object_name="+object.Name.String())
}

func (r *run) manifestEnv(script string) []string {
	return []string{
		"__manifest=" + r.dir.Global + "/conf/manifest",
		"__cdist_manifest=" + script,
		"__cdist_type_base_path=" + r.dir.Global + "/conf/type",
		"__cdist_colored_log=" + strconv.FormatBool(r.Colored),
	}
}
