// Package docs runs the examples in the manual.
package docs
