package main

import (
	"bytes"
	"context"
	"io"

	"github.com/urfave/cli/v2"

	"cdist/conf"
	"cdist/internal/report"
	"cdist/stages"
)

// answer is what one host has said.
type answer struct{ host, text string }

// inspectSelection asks each selected host, and returns the answers in the hosts' order.
// Failures go to stderr and into the error, and cost no other host its answer.
func inspectSelection(c *cli.Context, settings conf.Settings, words []string, ask func(stages.Inspection, io.Writer) error) ([]answer, error) {
	options, err := configOptions(c, sideBySide(c, settings))
	if err != nil {
		return nil, err
	}
	selected, err := newSelection(c, words)
	if err != nil {
		return nil, err
	}
	style := styleOf(c, settings)
	style.ColorStdout, style.NoSummaries = style.ColorStderr, true
	printer := report.NewText(c.App.ErrWriter, c.App.ErrWriter, style)
	defer printer.Close()
	hosts, _, err := selected.hosts(settings, printer)
	if err != nil {
		return nil, err
	}
	outputs := map[string]*bytes.Buffer{}
	for _, host := range hosts {
		outputs[host.Name] = new(bytes.Buffer)
	}
	results, err := runFleet(c, func(ctx context.Context, options stages.Options, hosts []stages.Host, reporter report.Reporter) ([]report.Host, error) {
		return stages.Inspect(ctx, options, hosts, reporter, func(host stages.Inspection) error { return ask(host, outputs[host.Name()]) })
	}, options, hosts, printer)
	var answers []answer
	for _, result := range results {
		if result.Outcome() == report.HostUnchanged {
			answers = append(answers, answer{result.Name, outputs[result.Name].String()})
		}
	}
	return answers, err
}
