package decode

import "strings"

// role is the part of a record that a field fills.
type role uint8

const (
	attributeRole role = iota
	timeRole
	messageRole
	levelRole
	severityRole // OpenTelemetry's number
	serviceRole
	traceRole
	spanRole
	roleCount
)

type roleSet uint8

func (s roleSet) has(r role) bool { return s&(1<<r) != 0 }
func (s *roleSet) add(r role)     { *s |= 1 << r }

// usualNames holds each role's keys, best first, as fold spells them.
var usualNames = [roleCount]string{
	timeRole:     "ts timestamp @timestamp time @t timeunixnano datetime asctime eventtime logtime realtimetimestamp t$date timemillis t date",
	messageRole:  "body msg message @message @m shortmessage textpayload renderedmessage fieldsmessage log text @mt event",
	levelRole:    "level severity severitytext lvl loglevel levelname @level @l priority",
	severityRole: "severitynumber",
	serviceRole:  "service servicename resourceservicename svc app appname application syslogidentifier",
	traceRole:    "traceid @tr oteltraceid trace",
	spanRole:     "spanid @sp otelspanid",
}

// fold makes traceId, trace_id, Trace-ID and trace.id one name.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// name is what a key means.
type name struct {
	key  string // a copy, which keeps no block of input alive
	role role
	rank uint8 // among the keys of one role, the lowest wins
}

// names knows the meaning of keys, and remembers those it met lately.
type names struct {
	byFolded map[string]name
	recent   [256]name
}

func newNames(options Options) names {
	chosen := [roleCount]string{
		timeRole: options.TimeField, messageRole: options.MessageField,
		levelRole: options.LevelField, serviceRole: options.ServiceField,
	}
	byFolded := map[string]name{}
	for r, usual := range usualNames {
		for rank, key := range strings.Fields(usual) {
			if chosen[r] == "" {
				byFolded[key] = name{role: role(r), rank: uint8(rank)}
			}
		}
	}
	for r, key := range chosen {
		if key != "" {
			byFolded[fold(key)] = name{role: role(r)}
		}
	}
	return names{byFolded: byFolded}
}

// lookup returns a name that is valid until the next call.
func (n *names) lookup(key string) *name {
	if key == "" {
		return new(name)
	}
	slot := &n.recent[byte(len(key))*59+key[0]*17+key[len(key)/2]*5+key[len(key)-1]]
	if slot.key != key {
		*slot = n.byFolded[fold(key)]
		slot.key = strings.Clone(key)
	}
	return slot
}
