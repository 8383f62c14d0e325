package zarrplan

import "sync"

// Codec turns bytes into other bytes, and back. Several goroutines call its functions at once.
// They must not change or keep src, but may return part of it.
type Codec struct {
	// Decode undoes Encode. Where the result's size is known, dst has that length, and decoding into
	// it saves an allocation; otherwise dst is nil. It must not be kept.
	Decode func(dst, src []byte) ([]byte, error)
	// Encode returns bytes that are then the caller's. It is nil for a codec that only decodes.
	Encode func(src []byte) ([]byte, error)
}

// Codecs makes codecs by their names in the metadata, each from its configuration, a JSON object.
type Codecs map[string]func(configuration []byte) (Codec, error)

// A hostCodec is an entry of [Codecs], as the library sees it.
type hostCodec struct {
	name   string
	create func(configuration []byte) (Codec, error)
	made   sync.Map // by configuration
}

func (c *hostCodec) configured(configuration string) (Codec, error) {
	if codec, found := c.made.Load(configuration); found {
		return codec.(Codec), nil
	}
	codec, err := c.create([]byte(configuration))
	if err != nil {
		return codec, causedBy(err, ErrParse, "the configuration of the codec %q", c.name)
	}
	if codec.Decode == nil {
		return codec, errorf(ErrInvalidArgument, "the codec %q has no Decode", c.name)
	}
	c.made.Store(configuration, codec)
	return codec, nil
}

// makeCodecs makes those of the user's that the array has, so that a fault shows at opening.
func (d *Dataset) makeCodecs() error {
	for level := range d.layout.shardLevels + 1 {
		declared, err := d.layout.Codecs(level)
		if err != nil {
			return err
		}
		for _, extension := range declared {
			if host := d.session.codecs[extension.Name]; host != nil {
				codec, err := host.configured(extension.Configuration)
				if err != nil {
					return err
				}
				if codec.Encode == nil {
					d.onlyDecoder = host.name
				}
			}
		}
	}
	return nil
}
