/* The page's markup, style and script, each as one string. The scripts make up one module. */
.macro embed name, files:vararg
    .globl \name
\name:
    .irp file, \files
    .incbin "analyzer/report/html/\file"
    .endr
    .byte 0
.endm

    .section .rodata
    embed page_body, body.html
    embed page_style, page.css, picture.css
    embed page_script, dom.js, boxes.js, layout.js, picture.js, grid.js, sites.js, finding.js, summary.js, main.js

#include <cet.h>
    .section .note.GNU-stack, "", @progbits
