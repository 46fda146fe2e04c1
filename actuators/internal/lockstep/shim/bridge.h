/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * The engine's side of the request and reply pipes. This file is prepended to every shim.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AT(type, base, offset) (*(type *)((char *)(base) + (offset)))
#define INT(base, offset) AT(int32_t, base, offset)
#define PTR(base, offset) AT(char *, base, offset)

enum { REQUEST_FD = 3, REPLY_FD = 4 };

/* The reply buffer: a 32-bit length prefix, then the payload. */
static char *reply;
static size_t reply_length = 4, reply_capacity;

static void append_bytes(const void *bytes, size_t count) {
  if (reply_length + count > reply_capacity && !(reply = realloc(reply, reply_capacity = 2 * (reply_length + count)))) _exit(1);
  memcpy(reply + reply_length, bytes, count);
  reply_length += count;
}

static void append_word(int32_t word) { append_bytes(&word, sizeof word); }

static void send_reply(void) {
  INT(reply, 0) = reply_length - 4;
  for (size_t sent = 0; sent < reply_length;) {
    ssize_t count = write(REPLY_FD, reply + sent, reply_length - sent);
    if (count <= 0) _exit(0);
    sent += count;
  }
  reply_length = 4;
}

/* Reads size bytes into buffer. Exits the engine if the parent has closed the pipe. */
static void read_request(void *buffer, size_t size) {
  for (size_t received = 0; received < size;) {
    ssize_t count = read(REQUEST_FD, (char *)buffer + received, size - received);
    if (count <= 0) _exit(0);
    received += count;
  }
}
