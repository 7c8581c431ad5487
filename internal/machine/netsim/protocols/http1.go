package protocols

import (
	"bytes"
	"strconv"
	"strings"
)

// http1 reads start lines. It skips a body of known length, and takes any other to last until a write begins with a start line.
type http1 struct {
	pending []request
	sides   [2]struct {
		latest Said
		body   int // bytes still to come
	}
}

func (h *http1) hear(byClient bool, data []byte, id int) (messages []Said, ok bool) {
	s := &h.sides[side(byClient)]
	for len(data) > 0 {
		name, hasBody := "", true
		if s.body == 0 && byClient {
			name = requestLine(data)
		} else if s.body == 0 {
			name = statusLine(data)
		}
		switch {
		case name == "":
			if len(messages) == 0 && s.latest.Name != "" {
				messages = append(messages, Said{"more of " + s.latest.Name, s.latest.Answers})
			}
			if s.body == 0 {
				return messages, true
			}
			skipped := min(s.body, len(data))
			s.body, data = s.body-skipped, data[skipped:]
			continue
		case byClient:
			s.latest = Said{Name: name}
			h.pending = append(h.pending, request{name, id})
		default:
			s.latest, hasBody = h.reply(name)
		}
		messages = append(messages, s.latest)
		if strings.HasPrefix(name, "101") { // another protocol takes over
			return messages, false
		}
		var head []byte
		head, data, _ = bytes.Cut(data, []byte("\r\n\r\n"))
		if hasBody {
			s.body = contentLength(head)
		}
	}
	return messages, true
}

// reply pairs a status with the oldest request that has none.
func (h *http1) reply(status string) (_ Said, hasBody bool) {
	if len(h.pending) == 0 {
		return Said{Name: status}, true
	}
	to := h.pending[0]
	if status[0] == '1' { // the real reply is still to come
		return Said{Name: status + " to " + to.name}, false
	}
	h.pending = h.pending[1:]
	return Said{status + " to " + to.name, to.id}, !strings.HasPrefix(to.name, "HEAD ") && !strings.HasPrefix(status, "304")
}

// longestStartLine keeps a search for one from reading a whole body.
const longestStartLine = 8 << 10

func startLine(data []byte) string {
	line, _, whole := bytes.Cut(data[:min(len(data), longestStartLine)], []byte("\r\n"))
	if !whole {
		return ""
	}
	return string(line)
}

// requestLine returns "PUT /k1" if data begins with that request.
func requestLine(data []byte) string {
	words := strings.SplitN(startLine(data), " ", 3)
	if len(words) < 3 || !isVersion(words[2]) || words[0] == "" || strings.Trim(words[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != "" {
		return ""
	}
	return clip(words[0] + " " + words[1])
}

// statusLine returns "200 OK" if data begins with that response.
func statusLine(data []byte) string {
	version, status, _ := strings.Cut(startLine(data), " ")
	if !isVersion(version) || len(status) < 3 || strings.Trim(status[:3], "0123456789") != "" {
		return ""
	}
	return clip(strings.TrimSpace(status))
}

func isVersion(word string) bool { return word == "HTTP/1.1" || word == "HTTP/1.0" }

func contentLength(head []byte) int {
	for line := range strings.Lines(string(head)) {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Content-Length") {
			length, _ := strconv.Atoi(strings.TrimSpace(value))
			return max(length, 0)
		}
	}
	return 0
}
