// A simulated vCenter on the loopback address given as the only argument.
package main

import (
	"log"
	"net/url"
	"os"

	"github.com/vmware/govmomi/simulator"
)

func main() {
	model := simulator.VPX()
	if err := model.Create(); err != nil {
		log.Fatal(err)
	}
	model.Service.Listen = &url.URL{Host: os.Args[1]}
	model.Service.NewServer()
	select {}
}
