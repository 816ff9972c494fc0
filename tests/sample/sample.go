// Package sample invents the logs of a small shop that is having a bad half hour.
//
// Version 2.4.0 of payments went out 25 minutes ago with a smaller connection
// pool. Since then most payments in eu-west time out, checkout is slow, one
// message is reworded, and the settlement worker's heartbeat has stopped.
package sample

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"
)

const (
	span     = 26 * time.Hour // enough to compare the last two hours with yesterday
	incident = 25 * time.Minute
)

// Write writes a day of JSON lines that ends at now. They depend on nothing else.
func Write(out io.Writer, now time.Time) error {
	buffer := bufio.NewWriter(out)
	s := &shop{random: rand.New(rand.NewPCG(1, 2)), encoder: json.NewEncoder(buffer), release: now.Add(-incident), end: now}
	for at := now.Add(-span); at.Before(now); at = at.Add(time.Second) {
		s.housekeeping(at)
		if s.chance(0.6 + 0.1*math.Sin(2*math.Pi*at.Sub(now).Hours()/24)) {
			s.request(at.Add(s.milliseconds(1000)))
		}
	}
	return buffer.Flush()
}

type line struct {
	Time     time.Time `json:"ts"`
	Service  string    `json:"service"`
	Level    string    `json:"level"`
	TraceID  string    `json:"trace_id,omitempty"`
	Region   string    `json:"region"`
	Host     string    `json:"host"`
	Route    string    `json:"route,omitempty"`
	Status   int       `json:"status,omitempty"`
	Duration int64     `json:"duration_ms,omitempty"`
	Body     string    `json:"body"`
}

type shop struct {
	random       *rand.Rand
	encoder      *json.Encoder
	release, end time.Time
	orders       int
}

func (s *shop) chance(p float64) bool { return s.random.Float64() < p }

func (s *shop) milliseconds(most int) time.Duration {
	return time.Duration(s.random.Int64N(int64(most) * int64(time.Millisecond)))
}

// latency is log-normal, as real ones are.
func (s *shop) latency(medianMS float64) time.Duration {
	return time.Duration(medianMS*math.Exp(0.5*s.random.NormFloat64())+1) * time.Millisecond
}

func (s *shop) log(l line, service, level, format string, args ...any) {
	if l.Time.After(s.end) {
		return
	}
	l.Time, l.Service, l.Level, l.Body = l.Time.UTC(), service, level, fmt.Sprintf(format, args...)
	l.Host = fmt.Sprintf("%s-%d", service, 1+s.random.IntN(3))
	_ = s.encoder.Encode(l) // the buffer keeps the error for Flush
}

func (s *shop) housekeeping(at time.Time) {
	l := line{Time: at, Region: "eu-west"}
	switch since := at.Sub(s.release); {
	case since == 0:
		s.log(l, "deployer", "info", "Deployed payments version 2.4.0 to all regions")
		s.log(l, "payments", "info", "Opened connection pool for card processor with size=4 timeout=2000ms")
	case since == -4*time.Hour:
		s.log(l, "deployer", "info", "Deployed catalog version 1.18.2 to all regions")
	case since < 0 && since%(15*time.Second) == 0:
		s.log(l, "payments", "info", "Settlement worker heartbeat: %d captures pending", s.random.IntN(40))
	case (since+7*time.Second)%time.Minute == 0:
		s.log(l, "catalog", "debug", "Refreshed price cache with %d entries in %dms", 4000+s.random.IntN(200), s.latency(80).Milliseconds())
	}
}

// visit is one request on its way through the services.
type visit struct {
	line
	shop *shop
}

// step logs a piece of work that has just taken some time.
func (v *visit) step(took time.Duration, service, level, format string, args ...any) {
	v.Time = v.Time.Add(took)
	l := v.line
	l.Duration = took.Milliseconds()
	v.shop.log(l, service, level, format, args...)
}

func (s *shop) request(start time.Time) {
	v := &visit{shop: s, line: line{
		Time:    start,
		TraceID: fmt.Sprintf("%016x%016x", s.random.Uint64(), s.random.Uint64()),
		Region:  []string{"eu-west", "eu-west", "us-east", "ap-south"}[s.random.IntN(4)],
	}}
	var status int
	switch kind := s.random.Float64(); {
	case kind < 0.4:
		v.Route = "/api/products"
		status = s.browse(v)
	case kind < 0.55:
		v.Route = "/api/login"
		status = s.signIn(v)
	default:
		v.Route = "/api/checkout"
		status = s.checkOut(v)
	}
	level := map[int]string{2: "info", 4: "warn", 5: "error"}[status/100]
	took := v.Time.Sub(start) + s.latency(2)
	v.Time, v.Status = start, status
	v.step(took, "gateway", level, "Request for %s from %s returned %d in %dms", v.Route, s.address(), status, took.Milliseconds())
}

func (s *shop) address() string { return fmt.Sprintf("203.0.113.%d", 1+s.random.IntN(254)) }

func (s *shop) browse(v *visit) int {
	product := 1000 + s.random.IntN(400)
	if s.chance(0.03) {
		v.step(s.latency(30), "catalog", "error", "Lookup of product %d failed: connection reset by peer", product)
		return 502
	}
	if s.chance(0.2) {
		v.step(s.latency(3), "catalog", "debug", "Cache miss for product %d", product)
	}
	v.step(s.latency(12), "catalog", "info", "Served product %d with %d reviews", product, s.random.IntN(90))
	return 200
}

func (s *shop) signIn(v *visit) int {
	user := 100 + s.random.IntN(900)
	if s.chance(0.12) {
		v.step(s.latency(60), "auth", "warn", "Wrong password for user %d from %s", user, s.address())
		return 401
	}
	v.step(s.latency(60), "auth", "info", "User %d logged in", user)
	return 200
}

func (s *shop) checkOut(v *visit) int {
	s.orders++
	order, amount, released := 500_000+s.orders, 5+200*s.random.Float64(), v.Time.After(s.release)
	v.step(s.latency(15), "checkout", "info", "Reserved %d items for order %d", 1+s.random.IntN(5), order)
	switch {
	case released && v.Region == "eu-west" && s.chance(0.8):
		waited := 2*time.Second + s.milliseconds(40)
		v.step(waited, "payments", "error", "Payment for order %d failed: no free connection after %dms, %d callers waiting",
			order, waited.Milliseconds(), 8+s.random.IntN(30))
		v.step(s.latency(8), "checkout", "warn", "Released the items of unpaid order %d", order)
		return 503
	case s.chance(0.04):
		v.step(s.latency(140), "payments", "warn", "Card declined for order %d: insufficient funds", order)
		return 402
	case released:
		v.step(s.latency(260), "payments", "info", "Payment authorized: order=%d amount=%.2f", order, amount)
	default:
		v.step(s.latency(140), "payments", "info", "Charged %.2f EUR for order %d", amount, order)
	}
	v.step(s.latency(20), "checkout", "info", "Order %d confirmed", order)
	return 200
}
