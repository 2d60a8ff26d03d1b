// Usage: endpoint CERTIFICATE_FILE
//
// Stands in for Pyroscope and an OTLP collector, on 127.0.0.1. It writes the
// URLs of its four servers to stdout, and then a line for each request and for
// the totals in it. Each line of stdin is a command; see ../endpoint.h.
package main

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

type endpoint struct {
	sync.Mutex
	servers map[string]*httptest.Server
	script  []string // What to do with the next requests.
	store   store
}

// Writes one line of tab-separated fields.
func emit(fields ...any) {
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = strings.NewReplacer("\t", `\t`, "\n", `\n`).Replace(fmt.Sprint(field))
	}
	fmt.Println(strings.Join(texts, "\t"))
}

// A tunnel leads only to our own TLS server.
func (e *endpoint) tunnel(w http.ResponseWriter) {
	server, err := net.Dial("tcp", e.servers["tls"].Listener.Addr().String())
	if err != nil {
		log.Fatal(err)
	}
	client, _, _ := http.NewResponseController(w).Hijack()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go io.Copy(server, client)
	go io.Copy(client, server)
}

// Does what a step of the script says. Status 0 stands for no answer.
func (e *endpoint) act(step string, header http.Header, r *http.Request, body []byte) (int, string) {
	verb, argument, _ := strings.Cut(step, ":")
	switch verb {
	case "", "ok":
		return e.store.ingest(header, r, body)
	case "hold":
		e.store.ingest(header, r, body)
		return 0, ""
	case "stall", "drop":
		return 0, ""
	case "redirect":
		header.Set("Location", e.servers[argument].URL+r.URL.RequestURI())
		return http.StatusTemporaryRedirect, ""
	case "location":
		header.Set("Location", argument)
		return http.StatusTemporaryRedirect, ""
	case "echo":
		user, password, _ := r.BasicAuth()
		return http.StatusUnauthorized, fmt.Sprintf("\x1b[2Jdenied\n%s %s %s %s", user, password,
			r.Header.Get("Authorization"), r.Header.Get("Proxy-Authorization"))
	case "page":
		header.Set("Content-Type", "text/html")
		return http.StatusOK, "<html>Log in</html>"
	case "partial":
		header.Set("Content-Type", "application/x-protobuf")
		return http.StatusOK, partialSuccess("no room")
	}
	status, err := strconv.Atoi(verb)
	if err != nil {
		log.Fatal(err)
	}
	if argument != "" {
		header.Set("Retry-After", argument)
	}
	return status, "scripted"
}

func (e *endpoint) handler(name string) http.HandlerFunc {
	start := time.Now()
	return func(w http.ResponseWriter, r *http.Request) {
		report := func(status, size int) {
			emit("request", name, status, size, time.Since(start).Milliseconds(),
				r.Header.Get("Authorization"), r.Header.Get("X-Scope-OrgID"),
				r.Header.Get("Proxy-Authorization"))
		}
		if r.Method == http.MethodConnect {
			report(http.StatusOK, 0)
			e.tunnel(w)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		e.Lock()
		var step string
		if len(e.script) > 0 {
			step, e.script = e.script[0], e.script[1:]
		}
		status, text := e.act(step, w.Header(), r, body)
		report(status, len(body))
		e.Unlock()
		if status == 0 {
			if step != "drop" {
				<-r.Context().Done()
			}
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		io.WriteString(w, text)
	}
}

func main() {
	e := &endpoint{servers: map[string]*httptest.Server{}, store: newStore()}
	names := []string{"main", "other", "proxy", "tls"}
	for _, name := range names {
		server := httptest.NewUnstartedServer(e.handler(name))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		e.servers[name] = server
		if name != "tls" {
			server.Start()
			continue
		}
		server.TLS = selfSigned()
		server.StartTLS()
		text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		if err := os.WriteFile(os.Args[1], text, 0o600); err != nil {
			log.Fatal(err)
		}
	}
	for _, name := range names {
		emit("url", name, e.servers[name].URL)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		e.Lock()
		switch words[0] {
		case "script":
			e.script = words[1:]
		case "limit":
			e.store.maxBodyBytes, _ = strconv.Atoi(words[1])
		}
		emit("done")
		e.Unlock()
	}
}
