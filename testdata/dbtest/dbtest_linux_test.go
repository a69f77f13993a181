package dbtest

import (
	"net"
	"testing"
)

func TestAReservedPortIsLeftForItsServer(t *testing.T) {
	var reserved []string
	for range 200 {
		reserved = append(reserved, "127.0.0.1:"+reservePort(t))
	}
	listen := func(address string) {
		listener, err := net.Listen("tcp", address)
		must(t, err)
		t.Cleanup(func() { must(t, listener.Close()) })
	}
	for range 500 { // other tests, which take any port
		listen("127.0.0.1:0")
	}
	for _, address := range reserved {
		listen(address)
	}
}
