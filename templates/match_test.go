package templates_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/winnow-logs/winnow/templates"
)

func summarise(values ...string) templates.Values {
	offsets := []uint32{0}
	for _, value := range values {
		offsets = append(offsets, offsets[len(offsets)-1]+uint32(len(value)))
	}
	return templates.Summarise(strings.Join(values, ""), offsets)
}

func TestSearchProvesWhatItCan(t *testing.T) {
	constants := []string{"user ", " took ", "ms"}
	slots := []templates.Values{summarise("tom", "emi", "otu"), summarise("7", "120")}
	for _, c := range []struct {
		text                 string
		fold, atStart, atEnd bool
		want                 templates.Finding
	}{
		{text: "took", want: templates.Finding{Verdict: templates.Always}},
		{text: "TOOK", fold: true, want: templates.Finding{Verdict: templates.Always}},
		{text: "user", atStart: true, want: templates.Finding{Verdict: templates.Always}},
		{text: "ms", atEnd: true, want: templates.Finding{Verdict: templates.Always}},
		{text: "er tom to", want: templates.Finding{Verdict: templates.Maybe}},
		{text: "12", want: templates.Finding{Verdict: templates.Maybe, Inside: 1 << 1}},
		{text: "user tom took 7ms", atStart: true, atEnd: true, want: templates.Finding{Verdict: templates.Maybe}},
		{text: "TOOK"},
		{text: "took", atStart: true},
		{text: "1207"},     // longer than any value
		{text: "took 9ms"}, // no value holds a 9
		{text: "met"},      // its letters occur, but not in those pairs
	} {
		if got := templates.NewNeedle(c.text, c.fold, c.atStart, c.atEnd).Search(constants, slots); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestSearchAgreesWithRenderedLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []string{"a", "a", "b", "A", "k", "s", "1", " ", "\u212a", "ſ", "é"}
	word := func(longest int) string {
		var text strings.Builder
		letters := alphabet[:[]int{3, 8, 8, len(alphabet)}[random.IntN(4)]]
		for range random.IntN(longest + 1) {
			text.WriteString(letters[random.IntN(len(letters))])
		}
		return text.String()
	}
	verdicts := map[templates.Verdict]int{}
	for range 30000 {
		longest := []int{3, 3, 3, 40}[random.IntN(4)]
		template := templates.Template{Constants: []string{word(longest)}}
		rows := make([][]string, 1+random.IntN(3))
		var slots []templates.Values
		for range random.IntN(4) {
			var column []string
			for i := range rows {
				column = append(column, word(longest))
				rows[i] = append(rows[i], column[i])
			}
			template.Constants, slots = append(template.Constants, word(longest)), append(slots, summarise(column...))
		}
		text := word(4)
		if line := []rune(string(template.Render(nil, rows[0]))); random.IntN(2) == 0 {
			start := random.IntN(2) * random.IntN(len(line)+1)
			text = string(line[start : len(line)-random.IntN(2)*random.IntN(len(line)-start+1)])
		}
		fold, atStart, atEnd := random.IntN(3) == 0, random.IntN(3) == 0, random.IntN(3) == 0
		when := func(set bool, part string) string { return map[bool]string{true: part}[set] }
		direct := regexp.MustCompile(when(fold, "(?i)") + when(atStart, "^") + regexp.QuoteMeta(text) + when(atEnd, "$"))

		finding := templates.NewNeedle(text, fold, atStart, atEnd).Search(template.Constants, slots)
		verdicts[finding.Verdict]++
		for _, values := range rows {
			matches, inSlot := direct.Match(template.Render(nil, values)), false
			for position, value := range values {
				inSlot = inSlot || finding.Inside&(1<<position) != 0 && direct.MatchString(value)
			}
			if matches && finding.Verdict == templates.Never || !matches && finding.Verdict == templates.Always || finding.Inside != 0 && inSlot != matches {
				t.Fatalf("%v on %q with %q: %+v, but the line matches: %t", direct, template.Constants, values, finding, matches)
			}
		}
	}
	if min(verdicts[templates.Never], verdicts[templates.Maybe], verdicts[templates.Always]) < 1000 {
		t.Errorf("a verdict was hardly tried: %v", verdicts)
	}
}
