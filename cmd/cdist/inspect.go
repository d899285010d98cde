package main

import (
	"bytes"
	"context"
	"io"

	"cdist/internal/report"
	"cdist/stages"
)

// answer is what one host has said.
type answer struct{ host, text string }

// inspectSelection asks each selected host, and returns the answers in the hosts' order.
// Failures go to stderr and into the error, and cost no other host its answer.
func (c *call) inspectSelection(words []string, ask func(stages.Inspection, io.Writer) error) ([]answer, error) {
	selected, err := newSelection(c, words)
	if err != nil {
		return nil, err
	}
	c.sideBySide()
	printer := c.stderrPrinter()
	defer printer.Close()
	outputs := map[string]*bytes.Buffer{}
	results, err := selected.run(func(ctx context.Context, options stages.Options, hosts []stages.Host, reporter report.Reporter) ([]report.Host, error) {
		for _, host := range hosts {
			outputs[host.Name] = new(bytes.Buffer)
		}
		return stages.Inspect(ctx, options, hosts, reporter, func(host stages.Inspection) error { return ask(host, outputs[host.Name()]) })
	}, printer)
	var answers []answer
	for _, result := range results {
		if result.Outcome() == report.HostUnchanged {
			answers = append(answers, answer{result.Name, outputs[result.Name].String()})
		}
	}
	return answers, err
}
