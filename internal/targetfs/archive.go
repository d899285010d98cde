package targetfs

import (
	"archive/tar"
	"bufio"
	"bytes"
	"io"

	"cdist/internal/plan"
)

const tarBlock = 512

// archive gives an upload, without its path, that streams files and links as tar.
func archive(members []*member) (plan.Upload, error) {
	// Two empty blocks end an archive.
	upload := plan.Upload{Size: 2 * tarBlock}
	for _, m := range members {
		var header bytes.Buffer
		if err := tar.NewWriter(&header).WriteHeader(m.tarHeader()); err != nil {
			return upload, err
		}
		upload.Size += int64(header.Len()) + (m.write.Content.Size()+tarBlock-1)/tarBlock*tarBlock
	}
	upload.Open = func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(writeArchive(writer, members)) }()
		return reader, nil
	}
	return upload, nil
}

// tarHeader has GNU's format, which takes any name as bytes, in every tar and locale.
func (m *member) tarHeader() *tar.Header {
	header := &tar.Header{Format: tar.FormatGNU, Typeflag: tar.TypeReg, Name: "./" + m.name, Mode: 0o600, Size: m.write.Content.Size()}
	if m.action == makeLink {
		header.Typeflag, header.Linkname, header.Mode = tar.TypeSymlink, m.text, 0o777
	}
	return header
}

func writeArchive(w io.Writer, members []*member) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	out := tar.NewWriter(buffered)
	for _, m := range members {
		content, err := m.write.Content.Open()
		if err != nil {
			return err
		}
		if err = out.WriteHeader(m.tarHeader()); err == nil {
			_, err = io.Copy(out, content)
		}
		if content.Close(); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}
