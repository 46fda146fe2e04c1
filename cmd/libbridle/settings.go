package main

// #include "internal.h"
import "C"

//export bridle_set_param
func bridle_set_param(handle C.bridle_agent, name, value *C.const_char) C.bridle_status {
	return runWithText(handle, "the param's name", name, func(a *agent, name string) error {
		text, err := copyText("the param's value", value)
		if err != nil {
			return err
		}
		return a.core.SetParam(name, text)
	})
}

//export bridle_set_seed
func bridle_set_seed(handle C.bridle_agent, seed C.uint64_t, name *C.const_char) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		a.core.SetSeed(uint64(seed), C.GoString(name))
		return nil
	})
}
