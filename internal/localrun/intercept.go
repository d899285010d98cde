package localrun

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Intercept belongs first in main. If a script started this process as a type,
// a remote tool or a query, it has the engine serve the call and returns the
// exit status.
func Intercept() (status int, handled bool) {
	if len(os.Args) == 0 {
		return 0, false
	}
	_, socket, inRun := strings.Cut(os.Getenv(engineVariable), ":")
	command, args := filepath.Base(os.Args[0]), os.Args[1:]
	tool, isTool := strings.CutPrefix(command, toolPrefix)
	switch {
	case isTypeName(command):
	case isTool && slices.Contains(tools(), tool):
		command = tool
	case inRun && isQuery(args):
		command = "cdist"
	default:
		return 0, false
	}
	if !inRun {
		fmt.Fprintf(os.Stderr, "%s works only in a script that cdist runs, and needs $%s from its environment\n", command, engineVariable)
		return 1, true
	}
	status, err := forward(socket, command, args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: the cdist run that this script belongs to does not answer: %v\n", command, err)
		return 1, true
	}
	return status, true
}

// isQuery tells whether the arguments of `cdist` ask about the running host.
func isQuery(args []string) bool {
	if len(args) == 0 || !slices.Contains([]string{"fact", "lookup", "call", "render", "collect"}, args[0]) {
		return false
	}
	for i, arg := range args[1:] {
		// All that follows a function's name is the function's.
		if arg == "--" || i == 0 && args[0] == "call" && !strings.HasPrefix(arg, "-") {
			break
		}
		if arg == "--host" || strings.HasPrefix(arg, "--host=") {
			return false
		}
	}
	return true
}

// forward sends one byte with the three standard descriptors, then the fields
// that readRequest expects. The answer is one byte, the exit status.
func forward(socket, command string, args []string) (int, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if _, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(0, 1, 2), nil); err != nil {
		return 0, err
	}
	dir, _ := syscall.Getwd() // a deleted directory matters only to calls that use it
	request := appendList(appendList(nil, append([]string{dir, command}, args...)), os.Environ())
	if _, err := conn.Write(request); err != nil {
		return 0, err
	}
	var status [1]byte
	if _, err := conn.Read(status[:]); errors.Is(err, io.EOF) {
		return 0, errors.New("it has ended")
	} else if err != nil {
		return 0, err
	}
	return int(status[0]), nil
}

// appendList encodes a count and that many fields, each ended by a NUL.
func appendList(buffer []byte, fields []string) []byte {
	buffer = append(strconv.AppendInt(buffer, int64(len(fields)), 10), 0)
	for _, field := range fields {
		buffer = append(append(buffer, field...), 0)
	}
	return buffer
}
