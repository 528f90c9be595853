/*
 * How `cudatrace run` learns of every process that uses CUDA, even of one that leaves no trace: each
 * sends one datagram to an abstract socket, which needs no access to any folder.
 */
#ifndef TRACE_ROLL_CALL_H
#define TRACE_ROLL_CALL_H

#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define TRACE_ROLL_CALL_VARIABLE "CUDATRACE_ROLL_CALL"

/* The variable's value. Every user can see the socket's name, so only answers with the secret count. */
struct trace_roll_call {
    char socket[32];
    char secret[32];
};

struct trace_answer {
    char secret[32];
    uint32_t pid, user;
    int32_t error; /* an errno value, if no trace could be made */
    char program[256];
    char file[256]; /* the trace's name, without its folder */
};

static inline struct sockaddr_un trace_roll_call_address(const struct trace_roll_call *call)
{
    struct sockaddr_un address = {AF_UNIX, "\0cudatrace."};

    memcpy(address.sun_path + sizeof "cudatrace.", call->socket, sizeof call->socket);
    return address;
}

#endif
