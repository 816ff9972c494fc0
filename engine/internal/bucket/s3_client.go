package bucket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	attempts     = 5
	firstBackoff = 25 * time.Millisecond
	// An attempt is given up after patience, plus the time its bytes take at slowestRate a second.
	patience    = time.Minute
	slowestRate = 128 << 10
)

func openS3(location string, o S3Options) (Bucket, error) {
	name, prefix, _ := strings.Cut(location, "/")
	if strings.ContainsAny(name, ":@") || strings.ContainsAny(location, "?#") {
		return nil, errors.New("an S3 lake is s3://bucket/prefix: give the endpoint and the keys in their own settings")
	}
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, fmt.Errorf("lake s3://%s: %w", location, err)
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
		if err := checkKey(prefix); err != nil {
			return nil, fmt.Errorf("lake s3://%s: %w", location, err)
		}
	}
	client, err := newClient(o)
	if err != nil {
		return nil, err
	}
	identity := sha256.Sum256(fmt.Appendf(nil, "%#v", o))
	return &s3{
		client: client, bucket: name, prefix: prefix,
		identity: fmt.Sprintf("%x", identity[:16]),
		secrets:  []string{o.SessionToken, o.SecretKey, o.AccessKey},
	}, nil
}

// checkKey refuses what a server or proxy might resolve to a place outside the lake.
func checkKey(key string) error {
	if strings.Contains("/"+key+"/", "/../") {
		return errors.New(`a path must not hold ".."`)
	}
	return nil
}

func newClient(o S3Options) (*minio.Core, error) {
	// The endpoint is never quoted, as a mistaken one may hold a password.
	endpoint, err := url.Parse(cmp.Or(o.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" ||
		endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" || endpoint.RawQuery != "" {
		return nil, errors.New("the S3 endpoint must be http://host[:port] or https://host[:port], with no user, path or query")
	}
	if (o.AccessKey == "") != (o.SecretKey == "") {
		return nil, errors.New("S3 needs both an access key and a secret key, or neither")
	}
	options := &minio.Options{
		Creds:      credentials.NewStaticV4(o.AccessKey, o.SecretKey, o.SessionToken),
		Secure:     endpoint.Scheme == "https",
		Region:     o.Region,
		MaxRetries: 1, // request retries instead, as it also sees a body break off
	}
	if o.AccessKey == "" && o.AmbientRole {
		options.Creds = credentials.NewIAM("")
	}
	if o.PathStyle {
		options.BucketLookup = minio.BucketLookupPath
	}
	if o.Endpoint != "" { // only AWS is asked where a bucket is
		options.Region = cmp.Or(o.Region, s3utils.GetRegionFromURL(*endpoint), "us-east-1")
	}
	transport, err := minio.DefaultTransport(options.Secure)
	if err != nil {
		return nil, fmt.Errorf("set up S3: %w", err)
	}
	transport.MaxIdleConnsPerHost = 64
	options.Transport = transport
	client, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("set up S3: %w", err)
	}
	return client, nil
}

// permanent marks a failure that another attempt would only repeat.
type permanent struct{ error }

// request makes attempts at moving about that many bytes, and words their failure.
func (s *s3) request(ctx context.Context, verb, key string, bytes int, attempt func(context.Context) error) error {
	err := checkKey(key)
	for try := 1; err == nil; try++ {
		limited, cancel := context.WithTimeout(ctx, patience+time.Duration(bytes/slowestRate)*time.Second)
		failure := attempt(limited)
		cancel()
		if failure == nil {
			return nil
		}
		if try == attempts || !transient(failure) {
			err = cmp.Or(ctx.Err(), s.explain(failure))
			break
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(firstBackoff << (try - 1)):
		}
	}
	return fmt.Errorf("%s s3://%s/%s: %w", verb, s.bucket, s.prefix+key, err)
}

func transient(err error) bool {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch response.StatusCode {
		case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
			return true
		}
		return response.Code == "RequestTimeout" || response.StatusCode >= 500 && response.StatusCode != http.StatusNotImplemented
	}
	_, settled := errors.AsType[permanent](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !settled && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

// explain keeps only the text of what a server says, as it may echo the keys.
func (s *s3) explain(err error) error {
	if settled, ok := errors.AsType[permanent](err); ok {
		return settled.error
	}
	text := err.Error()
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchKey:
		return ErrNotFound
	case response.Code == minio.NoSuchBucket:
		return fmt.Errorf("%w: the bucket %s does not exist", ErrNoLake, s.bucket)
	case response.StatusCode == http.StatusPreconditionFailed:
		return ErrExists
	case response.StatusCode == http.StatusForbidden:
		text = fmt.Sprintf("%s (%s): check the keys and what they may access", text, response.Code)
	case response.StatusCode != 0:
		text = fmt.Sprintf("%s (HTTP %d)", text, response.StatusCode)
	case errors.Is(err, io.ErrUnexpectedEOF):
		text = "the response broke off: " + text
	}
	for _, secret := range s.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return fmt.Errorf("%.500s", text)
}
