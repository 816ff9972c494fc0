// Package storage tests native lakes through the public packages: on S3, side
// by side, damaged, and as format 1 was first written.
package storage
