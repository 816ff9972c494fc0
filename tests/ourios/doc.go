// Package ourios tests queries on lakes that Ourios wrote, and on small lakes
// in its format that each hold one hazard.
package ourios
