// Package acceptance tests Winnow from outside: through ingest, the engine, the
// winnow command and the plugin's executable. Expected rows come from package
// oracle or are written out in the test.
package acceptance
