// Package trino tests scale-out. What is sent, and how replies are handled, is
// tested against a fake coordinator. Answers are compared with the embedded
// engine's on a real cluster under the build tag trino: `go tool mage trino`.
package trino
