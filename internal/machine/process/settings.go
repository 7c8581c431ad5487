package process

import "slices"

// Setting is something that the kernel would keep for the whole real process, such as a limit or the umask.
type Setting struct {
	Key   SettingKey
	Value [2]uint64
}

// SettingKey is the system call that changes a setting, and which of that call's settings it is.
type SettingKey struct{ Call, Which uintptr }

// Setting returns a value, if the process or the body before it has set one. p may be nil.
func (p *Process) Setting(key SettingKey) (value [2]uint64, isSet bool) {
	if p != nil {
		if i := slices.IndexFunc(p.settings, func(s Setting) bool { return s.Key == key }); i >= 0 {
			return p.settings[i].Value, true
		}
	}
	return value, false
}

// Set changes one.
func (p *Process) Set(key SettingKey, value [2]uint64) {
	others := slices.DeleteFunc(slices.Clone(p.settings), func(s Setting) bool { return s.Key == key })
	p.settings = append(others, Setting{key, value})
}
