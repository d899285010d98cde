package execute

import "cdist/stages/internal/host"

// onlooker shows which part of a script is running, and what that prints.
type onlooker struct {
	host  *host.Host
	parts []*part
	// streams belong to the running part.
	streams map[string]*host.LiveOutput
}

func (o *onlooker) begin(part int) {
	o.flush()
	o.host.Doing(o.parts[part].Heading)
}

func (o *onlooker) show(part int, stream string, output []byte) {
	if !o.parts[part].Live {
		return
	} else if o.streams[stream] == nil {
		o.streams[stream] = o.host.Live(o.parts[part].Heading, stream)
	}
	_, _ = o.streams[stream].Write(output) // It cannot fail.
}

func (o *onlooker) flush() {
	for _, stream := range o.streams {
		stream.Flush()
	}
	clear(o.streams)
}
