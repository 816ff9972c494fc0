package otlp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
)

// Of these, senders try again only after 503.
var httpStatus = map[codes.Code]int{
	codes.InvalidArgument:   http.StatusBadRequest,
	codes.Unauthenticated:   http.StatusUnauthorized,
	codes.PermissionDenied:  http.StatusForbidden,
	codes.ResourceExhausted: http.StatusRequestEntityTooLarge,
	codes.Unimplemented:     http.StatusUnsupportedMediaType,
	codes.Unavailable:       http.StatusServiceUnavailable,
}

// ServeHTTP answers a POST to /v1/logs, in the encoding that it came in.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, q *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(q.Header.Get("Content-Type")) // a bad one is refused below
	outcome := r.export(q.Context(), request{
		transport: "http", header: q.Header.Values, isJSON: mediaType == jsonType,
		read: func() ([]byte, error) { return r.readBody(w, q, mediaType) },
	})
	contentType, marshalStatus := protobufType, proto.Marshal
	if mediaType == jsonType {
		contentType, marshalStatus = jsonType, protojson.Marshal
	}
	code := http.StatusOK
	body, err := outcome.response(mediaType == jsonType)
	if failure := outcome.Status; failure != nil {
		code = cmp.Or(httpStatus[failure.Code()], http.StatusInternalServerError)
		body, err = marshalStatus(failure.Proto())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	switch code {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(code)
	_, _ = w.Write(body) // a sender that has gone will send again
}

func (r *Receiver) readBody(w http.ResponseWriter, q *http.Request, mediaType string) ([]byte, error) {
	if mediaType != protobufType && mediaType != jsonType {
		return nil, status.Errorf(codes.Unimplemented, "the Content-Type must be %s or %s", protobufType, jsonType)
	}
	var body bytes.Buffer
	var content io.Reader = q.Body
	var err error
	switch strings.ToLower(q.Header.Get("Content-Encoding")) {
	case "", "identity":
		if q.ContentLength > int64(r.maxBytes) {
			return nil, r.tooLarge()
		}
		body.Grow(int(q.ContentLength) + bytes.MinRead)
	case "gzip":
		content, err = gzip.NewReader(q.Body)
	default:
		return nil, status.Error(codes.Unimplemented, "the Content-Encoding must be gzip, or none")
	}
	if err == nil {
		_, err = body.ReadFrom(http.MaxBytesReader(w, io.NopCloser(content), int64(r.maxBytes)))
	}
	switch {
	case err == nil:
		return body.Bytes(), nil
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, r.tooLarge()
	case errors.As(err, new(net.Error)):
		return nil, fmt.Errorf("the request did not arrive: %w", err)
	default:
		return nil, status.Errorf(codes.InvalidArgument, "cannot read the request: %v", err)
	}
}
