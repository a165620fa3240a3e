package array

import (
	"encoding/binary"
	"io"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset/input"
)

// isIDX wants a type after the two zero bytes, with which other formats begin too.
func isIDX(f *input.File) bool { return f.HasPrefix("\x00\x00") && !f.HasPrefix("\x00\x00\x00") }

// openIDX reads MNIST's format: two zero bytes, a type, a rank, big-endian sizes, then the data.
func openIDX(r io.Reader) (*Reader, error) {
	var magic [4]byte
	if err := readHeader(r, binary.BigEndian, &magic); err != nil {
		return nil, err
	}
	dtype := map[byte]string{0x08: "u1", 0x09: "i1", 0x0B: "i2", 0x0C: "i4", 0x0D: "f4", 0x0E: "f8"}[magic[2]]
	if dtype == "" || magic[3] == 0 {
		return nil, errors.Errorf("starts with % x, which is not IDX, .npy, .npz or CSV", magic)
	}
	sizes := make([]uint32, magic[3])
	if err := readHeader(r, binary.BigEndian, sizes); err != nil {
		return nil, err
	}
	h := header{Dtype: dtype, order: binary.BigEndian}
	for _, n := range sizes {
		h.Shape = append(h.Shape, int(n))
	}
	return newReader(h, r)
}

// readHeader reads a field that must be there.
func readHeader(r io.Reader, order binary.ByteOrder, field any) error {
	err := binary.Read(r, order, field)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
