cmake_minimum_required(VERSION 3.22)
project(predict LANGUAGES CXX)

find_package(porcini REQUIRED)
add_executable(predict predict.cc)
target_link_libraries(predict PRIVATE porcini::porcini)
