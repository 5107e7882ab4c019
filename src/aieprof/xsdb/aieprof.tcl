# Gives XSDB the commands aieprofile, aietrace, aieevent and aiestatus:
#
#     source [exec aieprof tcl]
#
# A child process does the work, and this file lends it mrd, mwr and after. Each message is one
# line. Text travels as hex, so that Tcl never evaluates it. The other end is link.py.

namespace eval ::aieprof {
    # The command that starts aieprof, as a list. Set it if aieprof is not on PATH.
    variable program
    if {![info exists program]} {set program aieprof}
    variable child
    if {![info exists child]} {set child ""}
}

proc ::aieprof::encode {text} {
    binary scan [encoding convertto utf-8 $text] H* hex
    return x$hex
}

proc ::aieprof::decode {word} {
    encoding convertfrom utf-8 [binary format H* [string range $word 1 end]]
}

# mrd and mwr are used as the Software Debugger Reference Guide (UG1725) defines them.
proc ::aieprof::access {verb arguments} {
    set values {}
    switch -- $verb {
        read {
            foreach {address count} $arguments {
                lappend values {*}[mrd -force -value $address $count]
            }
        }
        write {
            foreach {address words count} $arguments {
                mwr -force $address [split $words ,] $count
            }
        }
        wait {after [lindex $arguments 0]}
        stdout - stderr {
            puts $verb [decode [lindex $arguments 0]]
            flush $verb
        }
        default {error "unknown request"}
    }
    return $values
}

# Serves the child's requests. Gives {done result} or {fail message}.
proc ::aieprof::converse {words} {
    variable child
    set line [encode [pwd]]
    foreach word $words {lappend line [encode $word]}
    puts $child $line
    while {[gets $child line] >= 0} {
        set arguments [lassign [split $line] verb]
        if {$verb in {done fail}} {return [list $verb [decode [lindex $arguments 0]]]}
        if {[catch {access $verb $arguments} result]} {
            puts $child "error [encode $result]"
        } else {
            puts $child "ok [join $result]"
        }
    }
    error "it ended unexpectedly"
}

# Where AMD's tools set PYTHONHOME, all three variables are theirs, and stop any other Python.
proc ::aieprof::start_child {} {
    variable program
    set hidden {}
    if {[info exists ::env(PYTHONHOME)]} {
        foreach name {PYTHONHOME PYTHONPATH LD_LIBRARY_PATH} {
            set hidden [dict merge $hidden [array get ::env $name]]
            unset -nocomplain ::env($name)
        }
    }
    catch {open |[list {*}$program tcl --serve] r+} channel outcome
    array set ::env $hidden
    return -options $outcome $channel
}

proc ::aieprof::run {words} {
    variable child
    if {$child eq ""} {
        if {[catch start_child opened]} {
            return [list fail "Cannot start aieprof: $opened. Put it on PATH, or run:\
                set ::aieprof::program \[list /path/to/aieprof\]"]
        }
        set child $opened
        fconfigure $child -buffering line
    }
    if {[catch {converse $words} outcome]} {
        catch {close $child} details
        set child ""
        return [list fail "The link to aieprof broke: $outcome. $details"]
    }
    return $outcome
}

proc ::aieprof::command {args} {
    lassign [run $args] verb text
    return -code [expr {$verb eq "done" ? "ok" : "error"}] $text
}

# Measurements that are still running when XSDB exits are undone first.
proc ::aieprof::leave {args} {
    variable child
    if {$child ne ""} {
        lassign [run exit] verb text
        if {$verb eq "fail"} {puts stderr $text}
    }
}

interp alias {} aieprofile {} ::aieprof::command aieprofile
interp alias {} aietrace {} ::aieprof::command aietrace
interp alias {} aieevent {} ::aieprof::command aieevent
interp alias {} aiestatus {} ::aieprof::command aiestatus
trace remove execution exit enter ::aieprof::leave
trace add execution exit enter ::aieprof::leave
