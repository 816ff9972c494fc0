package decode

import (
	"encoding/json"
	"strings"

	"github.com/parquet-go/jsonlite"
)

// maxDepth is how far JSON may nest. A deeper line is kept as text.
const maxDepth = 100

// readJSON appends the members of an object to d.fields, with nested objects
// flattened to dotted keys. It reports whether text is one valid object.
func (d *Decoder) readJSON(text string) bool {
	before := len(d.fields)
	if d.readFlat(text) {
		return true
	}
	d.fields = d.fields[:before]
	return d.readMembers("", text)
}

// readFlat is a shortcut for what most loggers write: an object of scalars,
// with no escapes and no spaces between its tokens. It gives up on anything else.
func (d *Decoder) readFlat(text string) bool {
	if !strings.HasPrefix(text, `{"`) || strings.IndexByte(text, '\\') >= 0 {
		return false
	}
	for rest := text[2:]; ; rest = rest[2:] {
		end := strings.IndexByte(rest, '"')
		if end < 0 || end+2 >= len(rest) || rest[end+1] != ':' {
			return false
		}
		d.fields = append(d.fields, field{})
		f := &d.fields[len(d.fields)-1]
		if f.key, rest = rest[:end], rest[end+2:]; rest[0] == '"' {
			if end = strings.IndexByte(rest[1:], '"') + 1; end == 0 {
				return false
			}
			f.text, rest = rest[1:end], rest[end+1:]
		} else {
			for end = 0; end < len(rest) && rest[end] > '"' && rest[end] != ',' && rest[end] != '[' && rest[end] < '{'; {
				end++
			}
			if f.text, f.kind, rest = rest[:end], literalField, rest[end:]; f.text == "null" || !jsonlite.Valid(f.text) {
				return false
			}
		}
		if !strings.HasPrefix(rest, `,"`) {
			return rest == "}"
		}
	}
}

func (d *Decoder) readMembers(prefix, text string) bool {
	tokens := jsonlite.Tokenize(text)
	if next(tokens) != "{" || !d.readObject(tokens, prefix, 1) {
		return false
	}
	// A comma is left over where an array was cut into lines.
	rest := next(tokens)
	return rest == "" || rest == "," && next(tokens) == ""
}

func next(tokens *jsonlite.Tokenizer) string {
	token, _ := tokens.Next()
	return token
}

// readObject reads on from an opening brace.
func (d *Decoder) readObject(tokens *jsonlite.Tokenizer, prefix string, depth int) bool {
	token := next(tokens)
	if token == "}" {
		if prefix != "" {
			d.fields = append(d.fields, field{key: prefix[:len(prefix)-1], text: "{}", kind: compoundField})
		}
		return true
	}
	for {
		key, ok := unquote(token)
		if prefix != "" {
			key = prefix + key
		}
		if !ok || next(tokens) != ":" || !d.readValue(tokens, key, depth) {
			return false
		}
		if token = next(tokens); token != "," {
			return token == "}"
		}
		token = next(tokens)
	}
}

// Flattening repeats a key in every key below it, so an object under a longer one stays whole.
const longestPrefix = 256

func (d *Decoder) readValue(tokens *jsonlite.Tokenizer, key string, depth int) bool {
	token := next(tokens)
	if token == "" {
		return false
	}
	f, ok := field{key: key}, true
	switch token[0] {
	case '"':
		f.text, ok = unquote(token)
	case '{', '[':
		n := d.names.lookup(key)
		mayBeBody := n.role == messageRole && n.rank <= lastStructuredRank
		if token == "{" && !mayBeBody && len(key) <= longestPrefix {
			return depth < maxDepth && d.readObject(tokens, key+".", depth+1)
		}
		f.kind = compoundField
		f.text, ok = compact(tokens, token, maxDepth-depth)
	default:
		if token == "null" {
			f.kind = nullField
			break
		}
		f.text, f.kind = token, literalField
		if token == "NaN" || token == "Infinity" || token == "-Infinity" { // Python writes these
			f.kind = stringField
		} else {
			ok = jsonlite.Valid(token)
		}
	}
	d.fields = append(d.fields, f)
	return ok
}

func unquote(token string) (string, bool) {
	if text, err := jsonlite.Unquote(token); err == nil {
		return text, true
	}
	// Half a surrogate pair, left by a program that cut a string short, reads as U+FFFD.
	var text string
	err := json.Unmarshal([]byte(token), &text)
	return text, err == nil && token[0] == '"'
}

// compact reads on from an opening bracket, and spells that value without
// spaces or needless escapes, so that searches see the text that people see.
func compact(tokens *jsonlite.Tokenizer, opener string, levels int) (string, bool) {
	out := []byte(opener)
	afterScalar := false
	for depth := 1; depth > 0; {
		token := next(tokens)
		scalar := false
		switch token {
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		case ",", ":":
		default:
			scalar = true
		}
		if token == "" || depth > levels || scalar && afterScalar {
			return "", false
		}
		afterScalar = scalar
		if token[0] != '"' || !strings.Contains(token, `\`) {
			out = append(out, token...)
		} else if text, ok := unquote(token); ok {
			out = jsonlite.AppendQuote(out, text)
		} else {
			return "", false
		}
	}
	text := string(out)
	return text, jsonlite.Valid(text)
}

// compactJSON compacts an object that readJSON accepted.
func compactJSON(object string) string {
	tokens := jsonlite.Tokenize(object)
	if text, ok := compact(tokens, next(tokens), maxDepth); ok {
		return text
	}
	return jsonlite.Quote(object) // it holds a NaN, which JSON cannot
}
