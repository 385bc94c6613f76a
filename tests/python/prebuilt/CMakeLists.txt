# A stub of the project, with which the tests package the existing build without recompiling it.
cmake_minimum_required(VERSION 3.25)
project(prebuilt LANGUAGES NONE)
include(../../../python/Wheel.cmake)
