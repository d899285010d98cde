package targetfs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math/bits"
	"strconv"
)

// digester computes what cdist_sum prints first, for one choice of program.
type digester interface {
	io.Writer
	digest() string
}

// newHash returns nil for a program that digest.sh does not choose.
func newHash(summer string) digester {
	switch summer {
	case "sha256sum", "sha256", "shasum":
		return hexDigest{sha256.New()}
	case "sha1sum":
		return hexDigest{sha1.New()}
	case "md5sum":
		return hexDigest{md5.New()}
	case "cksum":
		return &posixCRC{state: ^uint32(0)}
	case "awk":
		return &polynomial{}
	}
	return nil
}

// Sum computes the digest that the target would compute for the content.
func (fs *FS) Sum(content Content) (string, error) { return sum(fs.system.summer, content) }

func sum(summer string, content Content) (string, error) {
	h := newHash(summer)
	if content.path == "" {
		_, err := h.Write(content.data)
		return h.digest(), err
	}
	reader, err := content.Open()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	_, err = io.CopyBuffer(h, reader, make([]byte, 256<<10))
	return h.digest(), err
}

type hexDigest struct{ hash.Hash }

func (h hexDigest) digest() string { return hex.EncodeToString(h.Sum(nil)) }

// posixCRC is the checksum of cksum. It is the mirror image of the IEEE CRC, so
// mirroring each byte lets the processor's fast instructions compute it.
type posixCRC struct {
	state  uint32
	length uint64
	buffer [8 << 10]byte
}

func (c *posixCRC) Write(data []byte) (int, error) {
	c.length += uint64(len(data))
	for rest := data; len(rest) > 0; {
		n := copy(c.buffer[:], rest)
		for i := 0; i < n; i += 8 {
			binary.BigEndian.PutUint64(c.buffer[i:], bits.Reverse64(binary.LittleEndian.Uint64(c.buffer[i:])))
		}
		c.state, rest = crc32.Update(c.state, crc32.IEEETable, c.buffer[:n]), rest[n:]
	}
	return len(data), nil
}

func (c *posixCRC) digest() string {
	state := c.state
	for length := c.length; length > 0; length >>= 8 {
		state = crc32.Update(state, crc32.IEEETable, []byte{bits.Reverse8(byte(length))})
	}
	return strconv.FormatUint(uint64(bits.Reverse32(state)), 10)
}

// polynomial is the last resort: two hashes small enough for awk's arithmetic.
type polynomial struct{ a, b uint64 }

func (p *polynomial) Write(data []byte) (int, error) {
	for _, value := range data {
		p.a = (p.a*65599 + uint64(value) + 1) % 2147483647
		p.b = (p.b*92821 + uint64(value) + 1) % 2147483629
	}
	return len(data), nil
}

func (p *polynomial) digest() string { return fmt.Sprintf("%d-%d", p.a, p.b) }
