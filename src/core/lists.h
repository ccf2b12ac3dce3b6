#pragma once

#include <initializer_list>
#include <vector>

namespace porcini {

/// The entries of each list in turn. At least one list must have a type; the rest may be braces.
template <class T>
std::vector<T> joined(std::initializer_list<std::vector<T>> lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace porcini
