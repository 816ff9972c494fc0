package decode

import (
	"strconv"
	"strings"

	"github.com/winnow-logs/winnow/engine/ingest/internal/stamp"
	"github.com/winnow-logs/winnow/engine/internal/record"
)

// OpenTelemetry's severity numbers.
const (
	trace   = 1
	debug   = 5
	info    = 9
	warn    = 13
	failure = 17
	fatal   = 21
)

// syslogSeverities runs from emerg (0) to debug (7), as OpenTelemetry's data model maps them.
var syslogSeverities = [8]uint8{fatal, failure + 2, failure + 1, failure, warn, info + 1, info, debug}

// severityOf is the number of a level's name in any letter case, or 0.
func severityOf(word string) uint8 {
	var lower [len("informational")]byte
	if len(word) < 3 || len(word) > len(lower) {
		return 0
	}
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	switch string(lower[:len(word)]) {
	case "trace", "trc", "trce", "finest", "verbose", "vrb", "silly":
		return trace
	case "debug", "dbg", "dbug", "finer":
		return debug
	case "fine":
		return debug + 1
	case "config":
		return debug + 2
	case "info", "inf", "information", "informational":
		return info
	case "notice":
		return info + 1
	case "warn", "warning", "wrn":
		return warn
	case "error", "err", "erro", "eror", "severe":
		return failure
	case "crit", "critical", "dpanic":
		return failure + 1
	case "alert":
		return failure + 2
	case "fatal", "ftl", "fata", "panic", "emerg", "emergency":
		return fatal
	}
	if last := len(word) - 1; word[last] >= '2' && word[last] <= '4' { // OpenTelemetry's own INFO2 to INFO4
		if band := severityOf(word[:last]); band%4 == 1 {
			return band + word[last] - '1'
		}
	}
	return 0
}

// severityOfLetter reads the initials of klog, Android and MongoDB.
func severityOfLetter(letter byte) uint8 {
	if i := strings.IndexByte("VDIWEF", letter); i >= 0 {
		return uint8(4*i + 1)
	}
	return 0
}

func fillLevel(r *record.Record, f *field) bool {
	text := strings.TrimSpace(f.text)
	severity := severityOf(text)
	if severity == 0 {
		switch n, err := strconv.Atoi(text); {
		case err != nil && len(text) == 1:
			severity = severityOfLetter(text[0] &^ 0x20)
		case err != nil, n < 0:
		case n < len(syslogSeverities):
			severity = syslogSeverities[n]
		case n%10 == 0 && n <= 60: // pino and bunyan
			severity = uint8(n/10*4 - 3)
		}
	}
	// Only the journal's PRIORITY is a level. Elsewhere it ranks jobs and tickets.
	if f.rank > 0 && f.key != "PRIORITY" && strings.EqualFold(f.key, "priority") {
		return false
	}
	r.SeverityText, r.Severity = f.text, severity
	return true
}

func fillSeverity(r *record.Record, f *field) bool {
	n, err := strconv.ParseUint(f.text, 10, 8)
	if err != nil || n < trace || n > fatal+3 {
		return false
	}
	r.Severity = uint8(n)
	return true
}

// findLevel reads the level from the head of a line of text, whose time stands at at.
func findLevel(line string, at stamp.Match) (string, uint8) {
	if text, severity := letterLevel(line, at); severity != 0 {
		return text, severity
	}
	const searchBytes, searchWords = 200, 10
	words := 0
	for i := 0; i < min(len(line), searchBytes) && words < searchWords; i++ {
		if i == at.Start && at.End > i {
			i = at.End - 1
			continue
		}
		if line[i] == ' ' && i > 0 && line[i-1] != ' ' {
			words++
		}
		if line[i] == '\x1b' { // a colour ends in m
			i += max(0, strings.IndexByte(line[i:], 'm'))
			continue
		}
		start := i
		for i < len(line) && isWordByte(line[i]) {
			i++
		}
		if i == start {
			continue
		}
		if severity := severityOf(line[start:i]); severity != 0 && marksLevel(line, start, i, at) {
			return line[start:i], severity
		}
		i--
	}
	return syslogPriority(line)
}

func isWordByte(b byte) bool {
	return (b|0x20)-'a' < 26 || b-'0' < 10 || b == '_' || b >= 0x80
}

// marksLevel tells a level from the same word in a sentence, a path or a name.
func marksLevel(line string, start, end int, at stamp.Match) bool {
	word, before, after := line[start:end], line[:start], line[end:]
	switch {
	case strings.HasSuffix(before, "/"), strings.HasPrefix(after, "="), strings.HasPrefix(after, "/"),
		strings.HasPrefix(after, ".") && len(after) > 1 && isWordByte(after[1]):
		return false
	case word == strings.ToUpper(word):
		return true
	case strings.EqualFold(word, "config"), strings.EqualFold(word, "fine"):
		return false
	}
	if key := strings.ToLower(strings.TrimRight(before, `"=: `)); len(key) < len(before) &&
		(strings.HasSuffix(key, "level") || strings.HasSuffix(key, "lvl") || strings.HasSuffix(key, "severity")) {
		return true
	}
	opener, closer := strings.TrimRight(before, " "), strings.TrimLeft(after, " ")
	switch {
	case endsWithAny(opener, "[<|:") && startsWithAny(closer, "]>|"): // [error], [core:error]
		return true
	case startsWithAny(after, ":"): // error: at the start of a message
		return opener == "" || endsWithAny(opener, ":]") || len(opener) == at.End
	default:
		return at.End > 0 && at.End <= start && strings.Trim(line[at.End:start], " \t]-|,;") == ""
	}
}

func startsWithAny(s, set string) bool { return s != "" && strings.IndexByte(set, s[0]) >= 0 }
func endsWithAny(s, set string) bool   { return s != "" && strings.IndexByte(set, s[len(s)-1]) >= 0 }

// letterLevel reads klog's E0105 10:00:00, and Android's letter after the time and the process ids.
func letterLevel(line string, at stamp.Match) (string, uint8) {
	if at.End == 0 {
		return "", 0
	}
	if spelt := line[at.Start:at.End]; len(spelt) > 1 && spelt[1]-'0' < 10 && severityOfLetter(spelt[0]) != 0 {
		return spelt[:1], severityOfLetter(spelt[0])
	}
	rest := strings.TrimLeft(line[at.End:], " 0123456789")
	afterIDs := len(line)-len(rest) > at.End+1
	if len(rest) > 1 && (rest[1] == '/' || rest[1] == ' ' && afterIDs) && at.Start == 0 && len(line) > 2 && line[2] == '-' {
		return rest[:1], severityOfLetter(rest[0])
	}
	return "", 0
}

// syslogPriority reads the <34> that starts a line of the syslog protocol.
func syslogPriority(line string) (string, uint8) {
	if !strings.HasPrefix(line, "<") {
		return "", 0
	}
	digits, _, closed := strings.Cut(line[1:min(len(line), len("<191>"))], ">")
	priority, err := strconv.ParseUint(digits, 10, 8)
	if !closed || err != nil {
		return "", 0
	}
	return [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}[priority%8], syslogSeverities[priority%8]
}
