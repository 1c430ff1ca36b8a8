"""Pins: a resizer's behaviour, recorded so that a later run can say what changed without the old release.

The file is JSON, sorted by name, and the same for the same behaviour on the same build. Its format is 4. Files of
formats 1 to 3 open too, and are written as 4 when they next change. A resizer's pin has:

- `build`: the library's version, build and machine.
- `lines`, if `watch` made it: each line that calls it, with a digest of its text, its dtype, channels and sizes. A line
  that has moved is found again by that digest. Lines decide no verdict. `python` is that program's interpreter, if it
  has one of its own. The file's `unpinned` has the lines whose calls have no name.
- `cases`: the options that chose the cases.
- `dtypes`: for each, the count of each verdict, the convention, and `samples`, which are up to 12 output values of up
  to 12 cases.
- `packed`: for every case, which way each tie went, which pass came first and which known bugs acted. With the
  convention that rebuilds the old output, exactly for nearest modes and otherwise to within rounding. So every change
  beyond rounding is counted exactly and gets its cause. An old value that is rebuilt and not sampled is shown as
  "about".
- `check`: a checksum, which notices a hand edit or a merge that mixed two recordings.

To notice changes by rounding too, `packed` also has a few bits of each output's digest, and for each group of 512 cases
two sums of their whole digests. Any change alters the sums. If just one case of a group changed, they also say which.
The pins of one command stay under 500 KB by keeping fewer bits: 24 for small runs, 1 for the whole default sweep. With
few bits, the count of cases that changed only by rounding is an estimate, and is marked as one.

A pipeline's pin has its steps, and for each input and each output a digest and 32 values. A picture that its steps
explain also has the range and mean of its errors against them, and other floats have four weighted sums of all their
values. Those bound how far a later output can be from the pinned one. With the default cases it also has the sizes that
told its rules from their neighbours. Your own pictures are recorded by their digest, and their path from the file.
"""
