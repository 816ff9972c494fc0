package dsl

import "regexp"

var comment = regexp.MustCompile(`#[^\r\n]*`)

// Comments lists the comments of a query that parses, each with its #.
func Comments(text string) []string {
	var comments []string
	l := lexer{source: newSource(text)}
	for {
		gap := l.offset
		next := l.scan()
		comments = append(comments, comment.FindAllString(text[gap:next.Start], -1)...)
		if next.kind == endToken {
			return comments
		}
	}
}
