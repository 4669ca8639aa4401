cmake_minimum_required(VERSION 3.18)
project(cliques LANGUAGES C)

find_package(Coterie REQUIRED)
add_executable(cliques cliques.c)
target_link_libraries(cliques PRIVATE Coterie::coterie)
