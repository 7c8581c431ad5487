package layer

import "runtime"

// StatxCall is the number of statx, which package syscall lacks.
var StatxCall = map[string]uintptr{"amd64": 332, "arm64": 291}[runtime.GOARCH]

// Statx is what it fills in.
type Statx struct {
	Mask, _            uint32
	_                  uint64
	Links, User, Group uint32
	Mode, _            uint16
	Inode              uint64
	_                  [5]uint64
	Born               struct {
		Seconds        int64
		Nanoseconds, _ uint32
	}
	_            [5]uint64
	Major, Minor uint32
	_            [14]uint64
}

// Status returns the part that Disguise is about.
func (x *Statx) Status() Status {
	major, minor := uint64(x.Major), uint64(x.Minor)
	return Status{major&0xfff<<8 | major&^0xfff<<32 | minor&0xff | minor&^0xff<<12, x.Inode, uint64(x.Links), uint32(x.Mode), x.User, x.Group}
}

// SetStatus changes that part.
func (x *Statx) SetStatus(s Status) {
	x.Major, x.Minor = uint32(s.Device>>8&0xfff|s.Device>>32&^0xfff), uint32(s.Device&0xff|s.Device>>12&0xffffff00)
	x.Inode, x.Links, x.Mode, x.User, x.Group = s.Inode, uint32(s.Links), uint16(s.Mode), s.User, s.Group
}
