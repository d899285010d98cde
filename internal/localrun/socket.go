package localrun

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func (r *Runner) acceptCommands() {
	for {
		conn, err := r.listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of descriptors, until other calls end
		default:
			go r.serveCommand(conn)
		}
	}
}

// serveCommand answers forward. A request that breaks off gets no answer.
func (r *Runner) serveCommand(conn *net.UnixConn) {
	defer conn.Close()
	files := receiveFiles(conn)
	for _, file := range files {
		defer file.Close()
	}
	if len(files) != 3 {
		return
	}
	call, ok := readRequest(bufio.NewReader(conn))
	if !ok {
		return
	}
	// The command sends nothing more, so the socket turns readable only when
	// the command dies or we hang up.
	hangUp := func() { _ = conn.CloseRead() }
	defer hangUp()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	call.Context = ctx
	call.Stdout, call.Stderr = borrowed{files[1], conn}, borrowed{files[2], conn}
	if takesStdin(call.Command) && !isTerminal(files[0]) {
		call.Stdin = borrowed{files[0], conn}
	}
	_, _ = conn.Write([]byte{byte(r.dispatch(call, hangUp))}) // fails only if nobody waits
}

func takesStdin(command string) bool {
	return isTypeName(command) || command == remoteExec || command == remoteCopy
}

func receiveFiles(conn *net.UnixConn) (files []*os.File) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:length])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "the caller's descriptor"))
		}
	}
	return files
}

func readRequest(in *bufio.Reader) (Call, bool) {
	words, ok := readList(in)
	if !ok || len(words) < 2 {
		return Call{}, false
	}
	env, ok := readList(in)
	getenv := func(name string) (string, bool) { return lookupEnv(env, name) }
	return Call{Dir: words[0], Command: words[1], Args: words[2:], Getenv: getenv}, ok
}

// readList decodes what appendList encodes.
func readList(in *bufio.Reader) (fields []string, ok bool) {
	text, ok := readField(in)
	count, err := strconv.Atoi(text)
	if !ok || err != nil {
		return nil, false
	}
	for range count {
		field, ok := readField(in)
		if !ok {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, true
}

func readField(in *bufio.Reader) (string, bool) {
	text, _ := in.ReadString(0)
	return strings.CutSuffix(text, "\x00")
}
