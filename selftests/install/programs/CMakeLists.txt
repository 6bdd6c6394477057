# SPDX-License-Identifier: GPL-2.0
#
# A user's project, which sees only what was installed.
cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(pmulab 0.1 REQUIRED)

add_executable(consumer consumer.c)
target_link_libraries(consumer pmulab::pmulab)
